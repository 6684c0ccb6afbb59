//! The calls that have answered with a pending id, until a later request collects their results.
//!
//! What became of each is in the snapshot, so that the next host neither loses a result nor lets an agent believe that
//! nothing was sent.

use std::collections::VecDeque;
use std::sync::Mutex;

use echolot_ops::Agent;
use echolot_proto::{Code, Error, Result, lock};

use super::running::RunningCall;
use crate::exit::{Exit, ToolReply};

const SNAPSHOT_PART: &str = "pending-calls";
/// How many ids can be collected. This is well above the number of questions that may wait at once.
const MAX_PENDING: usize = 100;

/// A connection's parked calls with their ids, oldest first.
#[derive(Default)]
pub(crate) struct PendingCalls(Mutex<VecDeque<(String, ParkedCall)>>);

/// What is known of a call that has answered "pending".
#[derive(Clone)]
pub(crate) enum ParkedCall {
    Running(RunningCall),
    /// The call has ended with this reply, which is redacted and cut to size.
    Ended(ToolReply),
    /// An earlier host went away before the call ended.
    Lost,
}

/// A parked call in the snapshot: its id, and its reply if it has ended.
type StoredCall = (String, Option<ToolReply>);

impl PendingCalls {
    /// Takes over the calls that earlier hosts have parked for this agent.
    pub fn from_snapshot(agent: &Agent) -> Self {
        let stored: Vec<StoredCall> = agent.kept(SNAPSHOT_PART).ok().flatten().unwrap_or_default();
        let calls = stored.into_iter().map(|(id, reply)| (id, reply.map_or(ParkedCall::Lost, ParkedCall::Ended)));
        Self(Mutex::new(calls.collect()))
    }

    pub fn find(&self, id: &str) -> Result<ParkedCall> {
        let calls = lock(&self.0);
        match calls.iter().find(|(parked_id, _)| parked_id == id) {
            Some((_, call)) => Ok(call.clone()),
            None => Err(Error::new(Code::NotFound, format!("No call is pending under the id `{id}`.")).hint(
                "Use the id from a {\"pending\": ID} answer of this connection. list_history shows what was sent.",
            )),
        }
    }

    /// Keeps `call` under `id`, in place of any call that had this id.
    pub fn park(&self, agent: &Agent, id: &str, call: RunningCall) {
        self.insert(id, call);
        self.write_snapshot(agent);
    }

    /// Adds a call. A full table forgets its oldest call that no longer runs, or else its oldest of all.
    fn insert(&self, id: &str, call: RunningCall) {
        let mut calls = lock(&self.0);
        calls.retain(|(parked_id, _)| parked_id != id);
        if calls.len() == MAX_PENDING {
            let oldest_ended = calls.iter().position(|(_, parked)| !matches!(parked, ParkedCall::Running(_)));
            calls.remove(oldest_ended.unwrap_or(0));
        }
        calls.push_back((id.to_owned(), ParkedCall::Running(call)));
    }

    /// Puts new outcomes of parked calls into the snapshot. Every call's task does this when it ends.
    pub fn store_outcomes(&self, agent: &Agent) {
        let has_new_outcome = lock(&self.0).iter().any(|(_, call)| call.new_outcome().is_some());
        if has_new_outcome {
            self.write_snapshot(agent);
        }
    }

    fn write_snapshot(&self, agent: &Agent) {
        let exit = Exit::to_agent(agent);
        agent.snapshot().keep(SNAPSHOT_PART, || self.settle(&exit));
    }

    /// Replaces each call that has ended by its reply, and returns all calls as the snapshot stores them.
    fn settle(&self, exit: &Exit) -> Vec<StoredCall> {
        let mut stored = Vec::new();
        for (id, call) in lock(&self.0).iter_mut() {
            if let Some(outcome) = call.new_outcome() {
                *call = ParkedCall::Ended(exit.reply(outcome));
            }
            let reply = match call {
                ParkedCall::Ended(reply) => Some(reply.clone()),
                ParkedCall::Running(_) | ParkedCall::Lost => None,
            };
            stored.push((id.clone(), reply));
        }
        stored
    }

    /// Forgets all calls, and so frees what they hold. The snapshot stays as it is.
    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}

impl ParkedCall {
    /// The outcome of a call that has ended, but is still listed as running.
    fn new_outcome(&self) -> Option<Result<ToolReply>> {
        match self {
            Self::Running(call) => call.outcome(),
            Self::Ended(_) | Self::Lost => None,
        }
    }
}
