//! The `rules` command: all that lets an agent through or holds it back, beyond its policy.

mod targets;

use echolot_common::blocking;
use echolot_policy::{held_rules, persons_rules};
use echolot_proto::rules::{AddRule, ListRules, ListedRule, RemoveRule, Rule, RuleSource, RuleVerdict};
use echolot_proto::text::visible_line;
use echolot_proto::workspace::Location;
use echolot_proto::{Code, Error, Result};
use echolot_request::Scope;
use echolot_workspace::names::did_you_mean;

pub(crate) use self::targets::RuleTargets;
use crate::acceptance::scope_of_files;
use crate::context::Context;
use crate::oversight::{persistent_approvals, revoke_persistent};

/// Lists a workspace's rules, then the person's, and then the answers that last.
pub fn list_rules(context: &Context, params: &ListRules) -> Result<Vec<ListedRule>> {
    let scope = usable_scope(context, &params.workspace)?;
    let mut listed = blocking(|| all_rules(context, &scope))?;
    if context.caller.agent_mark().is_some() {
        // An answer's words may have a value that only a person is shown.
        let redactor = scope.known_redactor();
        for entry in &mut listed {
            entry.covers = redactor.text(&entry.covers);
        }
        listed.retain(|entry| entry.verdict != RuleVerdict::Hide);
    }
    Ok(listed)
}

/// Stores a person's rule. One that allows takes a terminal.
pub fn add_rule(context: &Context, params: &AddRule) -> Result<ListedRule> {
    if params.rule.verdict == RuleVerdict::Allow {
        context.ensure_terminal("A rule that allows")?;
    }
    let scope = usable_scope(context, &params.workspace)?;
    let id = blocking(|| echolot_policy::add_rule(context.engine.trust(), &scope, &params.rule))?;
    note_change(context, &scope);
    Ok(blocking(|| listed_rule(params.rule.clone(), Some(id), &RuleTargets::of(context, &scope))))
}

/// Removes a person's rule, or takes a lasting answer back. To remove a rule that holds back takes a terminal.
pub fn remove_rule(context: &Context, params: &RemoveRule) -> Result<ListedRule> {
    let id = &params.id;
    let scope = usable_scope(context, &params.workspace)?;
    let listed = blocking(|| all_rules(context, &scope))?;
    let Some(found) = listed.iter().find(|entry| entry.id.as_ref() == Some(id)) else {
        let hint = did_you_mean(id, listed.iter().filter_map(|entry| entry.id.as_ref()))
            .unwrap_or_else(|| "`echolot rules list` shows the ids. A rule without one is in workspace.toml.".into());
        return Err(Error::new(Code::NotFound, format!("This workspace has no rule `{id}`.")).hint(hint));
    };
    if found.verdict != RuleVerdict::Allow {
        context.ensure_terminal("Removing a rule that holds agents back")?;
    }
    match found.source {
        RuleSource::Person | RuleSource::Workspace => context.engine.trust().remove_rule(id)?,
        RuleSource::Always => drop(revoke_persistent(context, Some(id))?),
        RuleSource::Connection => {
            for agent in context.engine.connected_agents() {
                agent.revoke_grant(id);
            }
        }
    }
    note_change(context, &scope);
    Ok(found.clone())
}

/// The scope of a workspace's files as they are. Rules go by the id in its manifest, so that must be readable.
fn usable_scope(context: &Context, location: &Location) -> Result<Scope> {
    let scope = scope_of_files(context, &context.load(location)?.root);
    scope.workspace.manifest.usable()?;
    Ok(scope)
}

fn note_change(context: &Context, scope: &Scope) {
    context.open_workspace(scope).servers.note_offer_change();
    context.engine.note_change();
}

fn all_rules(context: &Context, scope: &Scope) -> Result<Vec<ListedRule>> {
    let trust = context.engine.trust();
    let targets = RuleTargets::of(context, scope);
    let written = &scope.workspace.manifest.value.agents.for_tools;
    let mut listed = Vec::new();
    for rule in written.iter() {
        let mut entry = listed_rule(rule.clone(), None, &targets);
        if rule.verdict == RuleVerdict::Allow {
            entry.warnings.push("It counts only once it is accepted, and with --trust-workspace-policy.".to_owned());
        }
        listed.push(entry);
    }
    for rule in held_rules(trust, scope)?.into_iter().filter(|rule| !written.contains(rule)) {
        let warning = "It is gone from workspace.toml, and holds until `echolot trust` accepts that.";
        listed.push(ListedRule { warnings: vec![warning.to_owned()], ..listed_rule(rule, None, &targets) });
    }
    for (id, rule) in persons_rules(trust, scope)? {
        listed.push(listed_rule(rule, Some(id), &targets));
    }
    listed.extend(lasting_answers(context, scope)?);
    Ok(listed)
}

fn listed_rule(rule: Rule, id: Option<String>, targets: &RuleTargets) -> ListedRule {
    let (matches, warnings) = targets.check(&rule);
    ListedRule {
        source: if id.is_some() { RuleSource::Person } else { RuleSource::Workspace },
        id,
        verdict: rule.verdict,
        covers: visible_line(&rule.coverage()),
        rule: Some(rule),
        agent: None,
        matches,
        warnings: warnings.iter().map(Error::to_string).collect(),
    }
}

fn lasting_answers(context: &Context, scope: &Scope) -> Result<Vec<ListedRule>> {
    let answer = |id, source, covers| ListedRule {
        id: Some(id),
        source,
        verdict: RuleVerdict::Allow,
        covers,
        rule: None,
        agent: None,
        matches: Vec::new(),
        warnings: Vec::new(),
    };
    let root = &scope.workspace.root;
    let mut listed = Vec::new();
    for approval in persistent_approvals(context)?.into_iter().filter(|approval| approval.workspace == root.path()) {
        listed.push(ListedRule {
            matches: vec![approval.path],
            ..answer(approval.id, RuleSource::Always, approval.covers)
        });
    }
    for agent in context.engine.connected_agents().iter().filter(|agent| agent.root == *root) {
        for (id, words) in agent.grants() {
            listed.push(ListedRule { agent: Some(agent.id.clone()), ..answer(id, RuleSource::Connection, words) });
        }
    }
    Ok(listed)
}
