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

/// One call of a tool by an agent. Each of its effects passes the gate, and the call is recorded with the result.
pub struct ToolCall {
    pub agent: Arc<AgentConnection>,
    /// The most that its tool may do.
    pub declared: Vec<Action>,
    pub cancel: CancellationToken,
    /// The call's latest question, if it has asked one.
    pub waiting: watch::Sender<Option<PendingQuestion>>,
    /// What a person approved ahead of a run or a flow.
    pub pre_approvals: Mutex<PreApprovals>,
    /// Held while the call asks a person, so that it has one question at a time.
    pub asking: Arc<tokio::sync::Mutex<()>>,
    audit: Mutex<CallAudit>,
}

/// A question that a call has put to a person.
#[derive(Clone)]
pub struct PendingQuestion {
    pub id: String,
    pub is_answered: bool,
}

/// Why the gate let an effect through.
#[derive(Clone, Copy)]
pub enum Clearance {
    ByRules,
    ByApproval,
}

/// How far a call has come when its record is stored.
#[derive(Clone, Copy)]
enum RecordStage {
    Running,
    Ended { error: Option<Code> },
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
        let error = outcome.as_ref().err().map(|error| error.code);
        self.store(RecordStage::Ended { error });
        outcome
    }

    /// Notes a person's answer that this call has had, or has drawn on.
    pub fn note_decision(&self, decision: Decision) {
        lock(&self.audit).decision = Some(decision);
    }

    /// Notes what the gate made of an effect: why it was let through, or why it does not happen.
    pub(crate) fn note_ruling(&self, effect: &Effect, outcome: Result<Clearance, &Error>) {
        self.add_to_audit(effect, outcome);
        // A change is on record before it is made, so that a crash cannot hide it.
        let is_change = |action| matches!(action, Action::UnsafeSend | Action::WorkspaceWrite);
        if outcome.is_ok() && effect.concerns.iter().any(|concern| is_change(concern.action)) {
            self.store(RecordStage::Running);
        }
    }

    fn add_to_audit(&self, effect: &Effect, outcome: Result<Clearance, &Error>) {
        let mut audit = lock(&self.audit);
        let was_denied = audit.decision.as_ref().is_some_and(|decision| decision.answer == Answer::Deny);
        let ruling = match outcome.map_err(|error| error.code) {
            Ok(Clearance::ByRules) => Ruling::Allowed,
            Ok(Clearance::ByApproval) => Ruling::Approved,
            Err(Code::Denied) if was_denied => Ruling::Denied,
            Err(Code::Denied) => Ruling::Expired,
            Err(Code::Cancelled) => Ruling::Withdrawn,
            Err(_) => Ruling::Refused,
        };
        tracing::debug!(?ruling, actions = ?effect.actions(), "The gate has judged an effect");
        if audit.worst_ruling.is_none_or(|worst| ruling > worst) {
            audit.worst_ruling = Some(ruling);
            audit.summary = Some(visible_line(&effect.summary(&self.agent.redactor())));
        }
        audit.effects += 1;
        audit.actions.extend(effect.actions());
    }

    /// Writes the call into the log of agents' calls, in the place of its earlier record.
    fn store(&self, progress: RecordStage) {
        let mut audit = lock(&self.audit);
        let (error, time_ms) = match progress {
            RecordStage::Running => (None, None),
            RecordStage::Ended { error } => (error, Some(audit.started.elapsed().as_millis() as u64)),
        };
        let approval = audit.decision.as_ref().filter(|decision| decision.answer != Answer::Deny);
        let call = AgentCall {
            time: audit.time.clone(),
            agent: self.agent.id.clone(),
            client: self.agent.client(),
            workspace: self.agent.root.path().to_owned(),
            tool: audit.tool.clone(),
            summary: audit.summary.clone(),
            effects: audit.effects,
            actions: audit.actions.iter().copied().collect(),
            verdict: audit.worst_ruling.unwrap_or_else(|| ruling_without_effect(error)),
            approved_by: approval.map(|decision| decision.by.clone()),
            approval: approval.map(|decision| decision.answer),
            error,
            time_ms,
        };
        let history = &self.agent.authority.history;
        match history.recording(0, || CallLog::of(history).put(audit.row, &call)) {
            Ok(row) => audit.row = Some(row),
            Err(cause) => tracing::warn!("A call of agent {} is missing from the log. {cause}", call.agent),
        }
        self.agent.authority.note_change();
    }
}

/// The ruling on a call that has brought no effect to the gate, going by its error.
fn ruling_without_effect(error: Option<Code>) -> Ruling {
    match error {
        None => Ruling::Allowed,
        Some(Code::Refused | Code::AgentsOff | Code::Unreviewed) => Ruling::Refused,
        Some(Code::Denied) => Ruling::Denied,
        Some(Code::Cancelled) => Ruling::Withdrawn,
        Some(_) => Ruling::Invalid,
    }
}

/// What is gathered for a call's record while it runs.
struct CallAudit {
    tool: String,
    time: String,
    started: Instant,
    worst_ruling: Option<Ruling>,
    /// The summary of the first effect that got the worst ruling.
    summary: Option<String>,
    effects: usize,
    actions: BTreeSet<Action>,
    /// The latest answer that this call has had or drawn on.
    decision: Option<Decision>,
    /// The call's row in the log, once it has been stored.
    row: Option<i64>,
}

impl Default for CallAudit {
    fn default() -> Self {
        Self {
            tool: String::new(),
            time: now(),
            started: Instant::now(),
            worst_ruling: None,
            summary: None,
            effects: 0,
            actions: BTreeSet::new(),
            decision: None,
            row: None,
        }
    }
}
