//! How a person keeps track of agents: who is connected, what they did, and what they may always do.

use std::collections::{BTreeMap, BTreeSet};

use echolot_history::CallLog;
use echolot_policy::{fingerprint_of_saved, known_origins};
use echolot_proto::agents::{AgentCall, AgentStatus, BlockAgent, ListCalls};
use echolot_proto::approvals::PersistentApproval;
use echolot_proto::policy::{Action, Verdict};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::AgentRules;
use echolot_workspace::names;

use crate::context::Context;
use crate::workspaces::find_open;

/// How the log of agents' calls names this person.
pub fn persons_name(context: &Context) -> String {
    let user = context.caller.variable("USER").or(context.caller.variable("LOGNAME"));
    echolot_proto::text::visible_line(user.unwrap_or("a person"))
}

pub fn block_agent(context: &Context, BlockAgent { id, blocked }: BlockAgent) -> Result<AgentStatus> {
    if !blocked {
        context.ensure_terminal("Unblocking")?;
    }
    let all = context.engine.connected_agents();
    let agent = all.iter().find(|agent| agent.id == id).ok_or_else(|| {
        let suggestion = names::did_you_mean(&id, all.iter().map(|agent| &agent.id));
        Error::new(Code::NotFound, format!("No agent `{id}` is connected to the daemon."))
            .hint(suggestion.unwrap_or_else(|| "See `echolot agents list`.".into()))
    })?;
    tracing::info!("Agent {id} is {}", if blocked { "blocked" } else { "no longer blocked" });
    agent.set_blocked(blocked);
    Ok(agent.status())
}

pub fn agents_calls(context: &Context, wanted: &ListCalls) -> Result<Vec<AgentCall>> {
    let root = wanted.workspace.is_some().then(|| find_open(context, &wanted.workspace)).transpose()?;
    let folder = root.as_ref().map(|root| root.path().to_string_lossy());
    let calls =
        CallLog::of(context.engine.history()).latest(wanted.agent.as_deref(), folder.as_deref(), wanted.limit)?;
    wanted.agent.iter().filter(|_| calls.is_empty()).try_for_each(|name| ensure_known_agent(context, name))?;
    Ok(calls)
}

/// An empty log for a mistyped name would read as "it did nothing".
fn ensure_known_agent(context: &Context, name: &str) -> Result<()> {
    let (history, agents) = (CallLog::of(context.engine.history()), context.engine.agents());
    let connected = || agents.iter().flat_map(|agent| [&agent.id, &agent.client]);
    if connected().any(|known| known.eq_ignore_ascii_case(name)) || !history.latest(Some(name), None, 1)?.is_empty() {
        return Ok(());
    }
    let latest = history.latest(None, None, 1_000)?;
    let known = connected().chain(latest.iter().flat_map(|call| [&call.agent, &call.client]));
    Err(Error::new(Code::NotFound, format!("No agent on record has the id or name `{name}`."))
        .hint(names::did_you_mean(name, known).unwrap_or_else(|| "`echolot agents log` shows both.".into())))
}

/// Drops those whose request has changed. A workspace that cannot be read keeps its own.
pub fn persistent_approvals(context: &Context) -> Result<Vec<PersistentApproval>> {
    // Loading shows that a workspace has moved or was replaced, which changes the rows.
    let folders = context.engine.trust().all_persistent()?.into_iter().map(|(approval, _)| Some(approval.workspace));
    for location in folders.chain([None]).collect::<BTreeSet<_>>() {
        let _ = context.load(&location);
    }
    let mut holding = Vec::new();
    for (approval, request) in context.engine.trust().all_persistent()? {
        let scope = context.load(&Some(approval.workspace.clone())).and_then(|it| context.scope(it, None, &[]));
        if scope.is_ok_and(|scope| fingerprint_of_saved(&scope.workspace, &approval.path) != Some(request)) {
            context.engine.trust().remove_persistent(&approval.id)?;
        } else {
            holding.push(approval);
        }
    }
    Ok(holding)
}

/// All of them, without an `id`.
pub fn revoke_persistent(context: &Context, id: Option<&str>) -> Result<Vec<PersistentApproval>> {
    let all = persistent_approvals(context)?;
    let revoked: Vec<_> = all.iter().filter(|it| id.is_none_or(|id| it.id == id)).cloned().collect();
    if let (Some(id), []) = (id, &revoked[..]) {
        let suggestion = names::did_you_mean(id, all.iter().map(|it| &it.id));
        return Err(Error::new(Code::NotFound, format!("There is no approval `{id}`."))
            .hint(suggestion.unwrap_or_else(|| "See `echolot approvals always`.".into())));
    }
    revoked.iter().try_for_each(|it| context.engine.trust().remove_persistent(&it.id))?;
    context.engine.note_change();
    Ok(revoked)
}

/// What an agent may do, as it stands now.
pub struct Policies {
    pub can_ask: bool,
    pub verdicts: BTreeMap<Action, Verdict>,
    pub rules: AgentRules,
    pub known_hosts: Vec<String>,
    pub protected_environments: Vec<String>,
    pub requests_sent: usize,
}

/// What the calling agent may do, as it stands now.
pub async fn policies(context: &Context) -> Result<Policies> {
    let agent = context.actor.agent().ok_or_else(|| Error::usage("No policy applies to a person."))?;
    let scope = context.read("the policies").await?;
    let rules = agent.workspace_rules()?;
    let environments = scope.workspace.environments.iter().map(|parsed| &parsed.value);
    let protected = environments.filter(|environment| environment.protected);
    Ok(Policies {
        can_ask: context.engine.is_daemon(),
        verdicts: Action::ALL.iter().map(|action| (*action, agent.rules(&rules).verdict(*action))).collect(),
        known_hosts: known_origins(agent, &scope)?,
        protected_environments: protected.map(|environment| environment.slug.clone()).collect(),
        requests_sent: agent.status().sends,
        rules,
    })
}
