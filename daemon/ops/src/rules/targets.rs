//! What a workspace has for rules to name, so that a rule which does nothing is noticed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use echolot_pipeline::Plugin;
use echolot_proto::Error;
use echolot_proto::policy::Action;
use echolot_proto::rules::{Rule, RuleVerdict};
use echolot_request::Scope;
use echolot_workspace::model::Request;
use echolot_workspace::names::did_you_mean;
use echolot_workspace::{TargetGlob, TargetName, flow_files};
use regex::Regex;

use crate::catalogue::{Builtin, is_subject_to_rules};
use crate::context::Context;

/// The saved requests, flows and tools of one workspace.
pub struct RuleTargets {
    targets: Vec<RuleTarget>,
    /// The servers whose tools have not been listed, and so may have any name.
    unlisted_servers: Vec<String>,
}

struct RuleTarget {
    name: String,
    comparable: TargetName,
    /// The names that its values are known to have, or `None` if they are not known.
    value_names: Option<BTreeSet<String>>,
    can_be_allowed: bool,
}

impl RuleTargets {
    pub fn of(context: &Context, scope: &Scope) -> Self {
        let workspace = &scope.workspace;
        let mut found = Self { targets: Vec::new(), unlisted_servers: Vec::new() };
        for saved in workspace.tree().requests {
            found.add(saved.path, Some(value_names_of(&saved.request.value)), true);
        }
        for server in workspace.servers().into_iter().map(|parsed| parsed.value) {
            let plugin = Plugin::of(&context.open_workspace(scope).servers, &server);
            let tools = plugin.map(|plugin| plugin.listed_tools()).unwrap_or_default();
            if tools.is_empty() {
                found.unlisted_servers.push(server.slug.to_lowercase());
            }
            for (tool, definition) in tools {
                let arguments = definition["inputSchema"]["properties"].as_object();
                found.add(
                    format!("{}.{tool}", server.slug),
                    arguments.map(|known| known.keys().cloned().collect()),
                    true,
                );
            }
        }
        for own in context.toolbox.capabilities().into_iter().filter(|own| is_subject_to_rules(&own.id)) {
            let writes = matches!(context.toolbox.actions(&own.name), [Action::WorkspaceWrite | Action::Destructive]);
            found.add(own.id, None, writes);
        }
        for builtin in Builtin::ALL {
            found.add(builtin.id().to_owned(), None, false);
        }
        for file in flow_files(workspace) {
            found.add(file.id(), None, false);
        }
        found
    }

    fn add(&mut self, name: String, value_names: Option<BTreeSet<String>>, can_be_allowed: bool) {
        self.targets.push(RuleTarget { comparable: TargetName::new(&name), name, value_names, can_be_allowed });
    }

    /// The names that a rule matches, and each reason why it may not do what it is meant to.
    pub fn check(&self, rule: &Rule) -> (Vec<String>, Vec<Error>) {
        let glob = TargetGlob::new(&rule.target);
        let mut matches: Vec<_> = self.targets.iter().filter(|target| glob.matches(&target.comparable)).collect();
        if matches.is_empty() {
            return (Vec::new(), Vec::from_iter(self.warning_for_no_match(rule)));
        }
        matches.retain(|target| target.can_be_allowed || rule.verdict != RuleVerdict::Allow);
        let warnings = if matches.is_empty() {
            let hint = "A rule allows saved requests, plugins' tools and tools that write. Name those that it uses.";
            vec![Error::usage(format!("The rule to {rule} allows nothing.")).hint(hint)]
        } else {
            rule.values.keys().filter_map(|name| warning_for_value(rule, name, &matches)).collect()
        };
        (matches.iter().map(|target| target.name.clone()).collect(), warnings)
    }

    fn warning_for_no_match(&self, rule: &Rule) -> Option<Error> {
        let glob = rule.target.to_lowercase();
        let may_be_of =
            |server: &String| glob.strip_prefix(server).is_some_and(|rest| rest.starts_with(['.', '/', '_', '*']));
        if self.unlisted_servers.iter().any(may_be_of) {
            return None;
        }
        let folder = format!("{}/*", rule.target.trim_start_matches("requests/").trim_end_matches(['/', '*']));
        let of_folder = TargetGlob::new(&folder);
        let hint = if self.targets.iter().any(|target| of_folder.matches(&target.comparable)) {
            format!("Did you mean `{folder}`?")
        } else {
            did_you_mean(&rule.target, self.targets.iter().map(|target| &target.name))
                .unwrap_or_else(|| "Name a request as issues/create, and a plugin's tool as files.write_file.".into())
        };
        Some(Error::usage(format!("The rule to {rule} matches no request and no tool.")).hint(hint))
    }
}

fn warning_for_value(rule: &Rule, name: &str, matches: &[&RuleTarget]) -> Option<Error> {
    let mut known = BTreeSet::new();
    for target in matches {
        known.extend(target.value_names.as_ref()?);
    }
    let first_step = name.split('.').next().unwrap_or(name);
    if known.iter().any(|known| known.eq_ignore_ascii_case(name) || known.eq_ignore_ascii_case(first_step)) {
        return None;
    }
    let hint = did_you_mean(name, known)
        .unwrap_or_else(|| "Name a variable of the path, a query parameter, a header, a field or an argument.".into());
    Some(Error::usage(format!("Nothing that `{}` matches is known to have a value `{name}`.", rule.target)).hint(hint))
}

/// The variables in a request's path, and the names of its query parameters, headers and fields.
fn value_names_of(request: &Request) -> BTreeSet<String> {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{\{\s*([^{}]+?)\s*\}\}").expect("a valid pattern"));
    static FIELD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"([\w.-]+)(?:\[\])?(?:"\s*:|=)"#).expect("a valid pattern"));

    let (path, query) = request.url.split_once('?').unwrap_or((&request.url, ""));
    let body = request.body.as_ref().map_or("", |body| &body.text);
    let found = VARIABLE.captures_iter(path).chain(FIELD.captures_iter(query)).chain(FIELD.captures_iter(body));
    let mut names: BTreeSet<_> = found.map(|captures| captures[1].to_owned()).collect();
    names.extend(request.headers.iter().map(|header| header.name.clone()));
    names
}
