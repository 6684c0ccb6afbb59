//! How a person keeps track of agents: who is connected, what they did, and what they may always do.

use std::collections::{BTreeMap, BTreeSet};

use echolot_common::blocking;
use echolot_history::CallLog;
use echolot_policy::Approvals;
use echolot_policy::{accepted_origins, fingerprint_of_saved};
use echolot_proto::agents::{AgentCall, AgentStatus, BlockAgent, ListCalls};
use echolot_proto::approvals::PersistentApproval;
use echolot_proto::approvals::{Answer, AnswerApproval, Answered};
use echolot_proto::policy::{Action, Verdict};
use echolot_proto::text::visible_line;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::AgentRules;
use echolot_workspace::names;

use crate::context::Context;
use crate::shell_record::ShellRecord;
use crate::workspaces::find_open;

/// Returns the name by which the log of agents' calls knows the caller.
fn persons_name(context: &Context) -> String {
    let user = context.caller.variable("USER").or(context.caller.variable("LOGNAME"));
    visible_line(user.unwrap_or("a person"))
}

/// Blocks a connected agent, or lifts that.
pub fn block_agent(context: &Context, BlockAgent { id, blocked }: BlockAgent) -> Result<AgentStatus> {
    if !blocked {
        context.ensure_terminal("Unblocking")?;
    }
    let agents = context.engine.connected_agents();
    let agent = agents.iter().find(|agent| agent.id == id).ok_or_else(|| {
        let suggestion = names::did_you_mean(&id, agents.iter().map(|agent| &agent.id));
        Error::new(Code::NotFound, format!("No agent `{id}` is connected to the daemon."))
            .hint(suggestion.unwrap_or_else(|| "See `echolot agents list`.".into()))
    })?;
    tracing::info!("Agent {id} is {}", if blocked { "blocked" } else { "no longer blocked" });
    // A shell and the `serve` processes that it has started share their id.
    for connection in agents.iter().filter(|connection| connection.id == id) {
        connection.set_blocked(blocked);
    }
    if let Some(record) = ShellRecord::of(context.engine.home(), agent) {
        record.save_block(blocked)?;
    }
    Ok(agent.status())
}

/// Returns the latest tool calls, of all agents or of one, and in all workspaces or in one.
pub fn agents_calls(context: &Context, params: &ListCalls) -> Result<Vec<AgentCall>> {
    let root = if params.workspace.is_some() { Some(find_open(context, &params.workspace)?) } else { None };
    let folder = root.as_ref().map(|root| root.path().to_string_lossy());
    let log = CallLog::of(context.engine.history());
    let calls = log.latest(params.agent.as_deref(), folder.as_deref(), params.limit)?;
    if calls.is_empty()
        && let Some(name) = &params.agent
    {
        ensure_known_agent(context, name)?;
    }
    Ok(calls)
}

/// Fails for a name that no agent on record has, since its empty log would read as "it did nothing".
fn ensure_known_agent(context: &Context, name: &str) -> Result<()> {
    let log = CallLog::of(context.engine.history());
    let agents = context.engine.agents();
    let mut known: Vec<_> = agents.iter().flat_map(|agent| [&agent.id, &agent.client]).collect();
    if known.iter().any(|known| known.eq_ignore_ascii_case(name)) || !log.latest(Some(name), None, 1)?.is_empty() {
        return Ok(());
    }
    let latest_calls = log.latest(None, None, 1_000)?;
    known.extend(latest_calls.iter().flat_map(|call| [&call.agent, &call.client]));
    let hint = names::did_you_mean(name, known).unwrap_or_else(|| "`echolot agents log` shows both.".into());
    Err(Error::new(Code::NotFound, format!("No agent on record has the id or name `{name}`.")).hint(hint))
}

/// Lists the approvals for always, and drops those whose request has changed. A workspace that cannot be read keeps its
/// own.
pub fn persistent_approvals(context: &Context) -> Result<Vec<PersistentApproval>> {
    let trust = context.engine.trust();
    // Loading shows that a workspace has moved or was replaced, which changes the rows. `None` is the caller's own.
    let mut locations = BTreeSet::from([None]);
    for (approval, _) in trust.all_persistent()? {
        locations.insert(Some(approval.workspace));
    }
    for location in locations {
        let _ = context.load(&location);
    }

    let mut valid = Vec::new();
    for (approval, fingerprint) in trust.all_persistent()? {
        let scope = context.load_scope(&Some(approval.workspace.clone()), None);
        if scope.is_ok_and(|scope| fingerprint_of_saved(&scope.workspace, &approval.path) != Some(fingerprint)) {
            trust.remove_persistent(&approval.id)?;
        } else {
            valid.push(approval);
        }
    }
    Ok(valid)
}

/// Revokes one approval for always, or without an `id` all of them. Returns those that it revoked.
pub fn revoke_persistent(context: &Context, id: Option<&str>) -> Result<Vec<PersistentApproval>> {
    let mut approvals = persistent_approvals(context)?;
    if let Some(id) = id {
        if approvals.iter().all(|approval| approval.id != id) {
            let suggestion = names::did_you_mean(id, approvals.iter().map(|approval| &approval.id));
            return Err(Error::new(Code::NotFound, format!("There is no approval `{id}`."))
                .hint(suggestion.unwrap_or_else(|| "See `echolot approvals always`.".into())));
        }
        approvals.retain(|approval| approval.id == id);
    }
    for approval in &approvals {
        context.engine.trust().remove_persistent(&approval.id)?;
    }
    context.engine.note_change();
    Ok(approvals)
}

/// What an agent may do, as it stands now.
pub struct Policies {
    /// Whether a person can be asked, which takes the daemon.
    pub can_ask: bool,
    pub verdicts: BTreeMap<Action, Verdict>,
    /// The rules in the workspace's manifest.
    pub rules: AgentRules,
    pub known_hosts: Vec<String>,
    pub protected_environments: Vec<String>,
    pub requests_sent: usize,
}

/// Returns what the calling agent may do, as it stands now.
pub async fn policies(context: &Context) -> Result<Policies> {
    let agent = context.actor.agent().ok_or_else(|| Error::usage("No policy applies to a person."))?;
    let scope = context.read("the policies").await?;
    let rules = agent.workspace_rules()?;
    let environments = scope.workspace.environments.iter().map(|parsed| &parsed.value);
    let protected = environments.filter(|environment| environment.protected);
    Ok(Policies {
        can_ask: context.engine.is_daemon(),
        verdicts: Action::ALL.iter().map(|action| (*action, agent.rules(&rules).verdict(*action))).collect(),
        known_hosts: blocking(|| accepted_origins(context.engine.trust(), &scope))?,
        protected_environments: protected.map(|environment| environment.slug.clone()).collect(),
        requests_sent: agent.status().sends,
        rules,
    })
}

/// Returns the queue of questions that wait for a person.
pub fn approvals(context: &Context) -> Result<&Approvals> {
    context.engine.approvals().ok_or_else(|| Error::new(Code::NoDaemon, "Only the daemon holds questions."))
}

/// Answers a question. Allowing takes a terminal, and denying does not.
pub fn answer_approval(context: &Context, params: &AnswerApproval) -> Result<Answered> {
    if params.answer != Answer::Deny {
        let checked = context.ensure_terminal("Allowing");
        checked.map_err(|refusal| refusal.hint("Run `echolot approvals` in a terminal."))?;
    }
    let queue = approvals(context)?;
    blocking(|| queue.answer(params, persons_name(context)))
}
