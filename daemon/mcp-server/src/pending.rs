//! Calls that have answered with a pending id. What became of each is in the snapshot, so that the next host neither
//! loses a result nor lets an agent believe that nothing was sent.

use std::collections::VecDeque;
use std::sync::Mutex;

use echolot_ops::Agent;
use echolot_proto::lock;
use echolot_proto::{Code, Error, Result};

use crate::calls::Running;
use crate::exit::{Exit, Reply};

const PART: &str = "pending-calls";
/// How many ids can be collected. Well above the number of questions that may wait at once.
const MAX_PENDING: usize = 100;

#[derive(Default)]
pub(crate) struct Pending(Mutex<VecDeque<(String, Parked)>>);

#[derive(Clone)]
pub(crate) enum Parked {
    Running(Running),
    /// Redacted and cut to size. `None` for a call whose host went before it ended.
    Ended(Option<Reply>),
}

impl Pending {
    pub fn of(agent: &Agent) -> Self {
        let kept: Vec<(String, Option<Reply>)> = agent.kept(PART).ok().flatten().unwrap_or_default();
        Self(Mutex::new(kept.into_iter().map(|(id, reply)| (id, Parked::Ended(reply))).collect()))
    }

    pub fn find(&self, id: &str) -> Result<Parked> {
        let found = lock(&self.0).iter().find(|(parked, _)| parked == id).map(|(_, parked)| parked.clone());
        found.ok_or_else(|| {
            Error::new(Code::NotFound, format!("No call is pending under the id `{id}`.")).hint(
                "Use the id from a {\"pending\": ID} answer of this connection. list_history shows what was sent.",
            )
        })
    }

    pub fn park(&self, agent: &Agent, id: &str, running: Running) {
        {
            let mut all = lock(&self.0);
            all.retain(|(parked, _)| parked != id);
            if all.len() == MAX_PENDING {
                let ended = all.iter().position(|(_, parked)| matches!(parked, Parked::Ended(_)));
                all.remove(ended.unwrap_or(0));
            }
            all.push_back((id.to_owned(), Parked::Running(running)));
        }
        self.keep(agent);
    }

    /// Call it when any call has ended.
    pub fn settle(&self, agent: &Agent) {
        if lock(&self.0).iter().any(|(_, parked)| matches!(parked, Parked::Running(it) if it.outcome().is_some())) {
            self.keep(agent);
        }
    }

    fn keep(&self, agent: &Agent) {
        let exit = Exit::new(agent.redactor());
        let settled = |(id, parked): &mut (String, Parked)| {
            if let Parked::Running(running) = parked
                && let Some(outcome) = running.outcome()
            {
                *parked = Parked::Ended(Some(exit.reply(outcome)));
            }
            (id.clone(), if let Parked::Ended(reply) = parked { reply.clone() } else { None })
        };
        agent.snapshot().keep(PART, || lock(&self.0).iter_mut().map(settled).collect::<Vec<_>>());
    }

    /// A running call refers back to this list.
    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}

pub(crate) fn lost() -> Error {
    Error::new(Code::OutcomeUnknown, "The daemon went away before this call ended, so its outcome is unknown.")
        .hint("If the person had allowed it, it may have been carried out. Ask them before you send it again.")
}
