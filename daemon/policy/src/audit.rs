//! The record of one tool call in the log of agents' calls, with each of its effects.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use echolot_common::now;
use echolot_history::CallLog;
use echolot_proto::agents::{AgentCall, LoggedEffect, Ruling};
use echolot_proto::approvals::Answer;
use echolot_proto::policy::Action;
use echolot_proto::{Code, Result};

use crate::approvals::Decision;
use crate::connection::AgentConnection;
use crate::effect::Effect;
use crate::permit::OutcomeSlot;

/// Reads are stored so many at a time.
const MAX_UNSTORED: usize = 200;

/// What is gathered for a call's record while it runs.
pub struct CallAudit {
    pub tool: String,
    time: String,
    started: Instant,
    /// The worst ruling so far, with the summary of the first effect that got it.
    worst: Option<(Ruling, String)>,
    effect_count: usize,
    actions: BTreeSet<Action>,
    /// The effects that have not been stored, or whose outcome may yet come.
    unsettled: Vec<(LogEntry, LoggedEffect)>,
    /// The latest answer that this call has had or drawn on.
    pub decision: Option<Decision>,
    /// The call's row in the log, once it has been stored.
    row: Option<i64>,
}

/// The place of one effect in its call's record.
#[derive(Clone)]
pub struct LogEntry {
    pub number: usize,
    pub outcome: OutcomeSlot,
}

/// How far a call has come when its record is stored.
#[derive(Clone, Copy)]
pub enum RecordStage<'a> {
    Running,
    /// A person is asked the question with this summary.
    Waiting {
        summary: &'a str,
        actions: &'a [Action],
    },
    Ended {
        error: Option<Code>,
    },
}

impl Default for CallAudit {
    fn default() -> Self {
        Self {
            tool: String::new(),
            time: now(),
            started: Instant::now(),
            worst: None,
            effect_count: 0,
            actions: BTreeSet::new(),
            unsettled: Vec::new(),
            decision: None,
            row: None,
        }
    }
}

impl CallAudit {
    /// Adds an effect. A later step of an earlier effect takes that one's place.
    pub fn add(&mut self, effect: &Effect, summary: String, verdict: Ruling, basis: Option<String>) -> LogEntry {
        if self.worst.as_ref().is_none_or(|(worst, _)| verdict > *worst) {
            self.worst = Some((verdict, summary.clone()));
        }
        self.actions.extend(effect.actions());
        let entry = LogEntry { number: effect.continues.unwrap_or(self.effect_count), outcome: OutcomeSlot::default() };
        self.effect_count += usize::from(effect.continues.is_none());
        let logged =
            LoggedEffect { summary, actions: effect.actions().into_iter().collect(), verdict, basis, outcome: None };
        self.unsettled.retain(|(earlier, _)| earlier.number != entry.number);
        self.unsettled.push((entry.clone(), logged));
        entry
    }

    pub fn has_many_unstored(&self) -> bool {
        self.unsettled.len() >= MAX_UNSTORED
    }

    /// Writes the call into the log, in the place of its earlier record.
    pub fn store(&mut self, agent: &AgentConnection, stage: RecordStage) -> Result<()> {
        // An effect whose permit is gone gets no other outcome than it has now.
        let may_change: Vec<_> =
            self.unsettled.iter().map(|(entry, _)| Arc::strong_count(&entry.outcome) > 1).collect();
        let with_outcome = |(entry, logged): &(LogEntry, LoggedEffect)| {
            (entry.number, LoggedEffect { outcome: entry.outcome.get().cloned(), ..logged.clone() })
        };
        let effects: Vec<_> = self.unsettled.iter().map(with_outcome).collect();
        let call = self.as_call(agent, stage);
        let history = &agent.authority.history;
        self.row = Some(history.recording(0, || CallLog::of(history).put(self.row, &call, &effects))?);
        let mut may_change = may_change.into_iter();
        self.unsettled.retain(|_| may_change.next().unwrap_or(false));
        Ok(())
    }

    fn as_call(&self, agent: &AgentConnection, stage: RecordStage) -> AgentCall {
        let mut actions = self.actions.clone();
        let mut worst = self.worst.clone();
        let (error, time_ms) = match stage {
            RecordStage::Running => (None, None),
            RecordStage::Waiting { summary, actions: asked_about } => {
                actions.extend(asked_about);
                worst = Some((Ruling::Waiting, summary.to_owned()));
                (None, None)
            }
            RecordStage::Ended { error } => (error, Some(self.started.elapsed().as_millis() as u64)),
        };
        let (verdict, summary) = worst.unzip();
        let approval = self.decision.as_ref().filter(|decision| decision.answer != Answer::Deny);
        AgentCall {
            time: self.time.clone(),
            agent: agent.id.clone(),
            client: agent.client(),
            workspace: agent.root.path().to_owned(),
            tool: self.tool.clone(),
            summary,
            effects: self.effect_count,
            actions: actions.into_iter().collect(),
            verdict: verdict.unwrap_or_else(|| ruling_without_effect(error)),
            approved_by: approval.map(|decision| decision.by.clone()),
            approval: approval.map(|decision| decision.answer),
            error,
            time_ms,
            effect_log: Vec::new(),
        }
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
