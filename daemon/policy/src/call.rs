//! One tool call of an agent, and its record: what the gate made of it, and who approved.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use echolot_common::now;
use echolot_history::CallLog;
use echolot_proto::agents::{AgentCall, Ruling};
use echolot_proto::approvals::Answer;
use echolot_proto::policy::Action;
use echolot_proto::text::visible_line;
use echolot_proto::{Code, Error, Result, lock};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::approvals::Decision;
use crate::connection::AgentConnection;
use crate::effect::Effect;
use crate::grants::PreApprovals;

/// One tool call.
pub struct ToolCall {
    pub agent: Arc<AgentConnection>,
    /// The most that its tool may do.
    pub declared: Vec<Action>,
    pub cancel: CancellationToken,
    /// The call's latest question, if it has asked one.
    pub waiting: watch::Sender<Option<PendingQuestion>>,
    /// What a person approved ahead of a run or a flow.
    pub pre_approvals: Mutex<PreApprovals>,
    /// Held while it asks.
    pub asking: Arc<tokio::sync::Mutex<()>>,

    audit: Mutex<Audit>,
}

#[derive(Clone)]
pub struct PendingQuestion {
    pub id: String,
    pub is_answered: bool,
}

impl ToolCall {
    pub fn new(agent: Arc<AgentConnection>, declared: &[Action], cancel: CancellationToken) -> Self {
        Self {
            agent,
            declared: declared.to_vec(),
            cancel,
            waiting: watch::Sender::default(),
            pre_approvals: Mutex::default(),
            asking: Arc::default(),
            audit: Mutex::default(),
        }
    }

    /// A call of its own for a tool that this one uses. It ends with this one, and its questions hold this one up.
    pub fn part(&self, declared: &[Action]) -> Self {
        Self {
            waiting: self.waiting.clone(),
            asking: self.asking.clone(),

            ..Self::new(self.agent.clone(), declared, self.cancel.clone())
        }
    }

    /// Runs a tool's work, and records the call before its answer can leave.
    pub async fn recorded<T>(&self, tool: &str, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        lock(&self.audit).tool = tool.to_owned();
        let outcome = match self.agent.ensure_not_blocked() {
            Ok(()) => work.await,
            Err(refusal) => Err(refusal),
        };
        self.store(Some(outcome.as_ref().err()));
        outcome
    }

    pub fn note_decision(&self, decision: Decision) {
        lock(&self.audit).decision = Some(decision);
    }

    /// `outcome` says whether it needed a person's approval, or why it does not happen.
    pub fn note_ruling(&self, effect: &Effect, outcome: Result<bool, &Error>) {
        let mut audit = lock(&self.audit);
        let was_denied = audit.decision.as_ref().is_some_and(|decision| decision.answer == Answer::Deny);
        let ruling = match outcome.map_err(|error| error.code) {
            Ok(false) => Ruling::Allowed,
            Ok(true) => Ruling::Approved,
            Err(Code::Denied) if was_denied => Ruling::Denied,
            Err(Code::Denied) => Ruling::Expired,
            Err(Code::Cancelled) => Ruling::Withdrawn,
            Err(_) => Ruling::Refused,
        };
        tracing::debug!(?ruling, actions = ?effect.actions(), "The gate has judged an effect");
        if audit.ruling.as_ref().is_none_or(|(worst, _)| ruling > *worst) {
            audit.ruling = Some((ruling, visible_line(&effect.summary(&self.agent.redactor()))));
        }
        audit.effects += 1;
        audit.actions.extend(effect.actions());
        drop(audit);
        // A change is on record before it is made, so that a crash cannot hide it.
        let changes = |action| matches!(action, Action::UnsafeSend | Action::WorkspaceWrite);
        if outcome.is_ok() && effect.concerns.iter().any(|concern| changes(concern.action)) {
            self.store(None);
        }
    }

    /// `ending` is set once the call is over, and holds its error.
    fn store(&self, ending: Option<Option<&Error>>) {
        let mut audit = lock(&self.audit);
        let error = ending.flatten().map(|error| error.code);
        let without_effect = match error {
            None => Ruling::Allowed,
            Some(Code::Refused | Code::AgentsOff | Code::Unreviewed) => Ruling::Refused,
            Some(Code::Denied) => Ruling::Denied,
            Some(Code::Cancelled) => Ruling::Withdrawn,
            Some(_) => Ruling::Invalid,
        };
        let (verdict, summary) = audit.ruling.clone().unzip();
        let approval = audit.decision.clone().filter(|decision| decision.answer != Answer::Deny);
        let (approval, approved_by) = approval.map(|decision| (decision.answer, decision.by)).unzip();
        let call = AgentCall {
            time: audit.time.clone(),
            agent: self.agent.id.clone(),
            client: self.agent.client(),
            workspace: self.agent.root.path().to_owned(),
            tool: audit.tool.clone(),
            summary,
            effects: audit.effects,
            actions: audit.actions.iter().copied().collect(),
            verdict: verdict.unwrap_or(without_effect),
            approved_by,
            approval,
            error,
            time_ms: ending.map(|_| audit.started.elapsed().as_millis() as u64),
        };
        let history = &self.agent.authority.history;
        match history.recording(0, || CallLog::of(history).put(audit.row, &call)) {
            Ok(row) => audit.row = Some(row),
            Err(cause) => tracing::warn!("A call of agent {} is missing from the log. {cause}", call.agent),
        }
        self.agent.authority.note_change();
    }
}
struct Audit {
    tool: String,
    time: String,
    started: Instant,
    /// With the summary of the first effect that got it.
    ruling: Option<(Ruling, String)>,
    effects: usize,
    actions: BTreeSet<Action>,
    /// The latest that this call has had or drawn on.
    decision: Option<Decision>,
    row: Option<i64>,
}

impl Default for Audit {
    fn default() -> Self {
        let (ruling, effects, actions, decision, row) = Default::default();
        Self { tool: String::new(), time: now(), started: Instant::now(), ruling, effects, actions, decision, row }
    }
}
