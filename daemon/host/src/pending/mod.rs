//! The commands of agents' shells while they run, and once they have ended with "pending".
//!
//! Each is a [`RunningCommand`], whose output leaves through `exit`. [`PendingCommands`] keeps those that wait for a
//! person, so that their results can be collected.

mod exit;
mod running;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use echolot_proto::shell::PendingCommand;
use echolot_proto::{Code, Error, Result, lock};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use running::FollowEnd;
pub(crate) use running::RunningCommand;

/// How many results of all shells can be collected. A further one takes the place of the oldest.
const MAX_PENDING: usize = 100;

/// The commands that go on in the daemon, each under the id of its question, oldest first.
#[derive(Clone, Default)]
pub(crate) struct PendingCommands(Arc<Mutex<VecDeque<ParkedCommand>>>);

struct ParkedCommand {
    id: String,
    command: Arc<RunningCommand>,
}

impl PendingCommands {
    /// Follows a command for a caller. If a person takes too long, the command is kept, and the error
    /// says how to collect its result.
    pub async fn follow(
        &self,
        command: Arc<RunningCommand>,
        caller_left: &CancellationToken,
        outgoing: &mpsc::Sender<String>,
    ) -> Result<Value> {
        let id = match command.follow(caller_left, outgoing).await {
            FollowEnd::Outcome(outcome) => return outcome,
            FollowEnd::Unanswered(id) => id,
        };
        let message =
            format!("Question {id} still waits for a person's approval. The command goes on once they allow it.");
        let hint = format!(
            "Run `echolot collect {id}` to wait for the result, and do not repeat the command. \
             The user answers in their own terminal or on the page."
        );
        self.park(id, command);
        Err(Error::new(Code::Pending, message).hint(hint))
    }

    /// Follows the command that was kept under `id` once more.
    pub async fn collect(
        &self,
        id: &str,
        caller_left: &CancellationToken,
        outgoing: &mpsc::Sender<String>,
    ) -> Result<Value> {
        self.follow(self.find(id)?, caller_left, outgoing).await
    }

    pub fn describe(&self, id: &str) -> Result<PendingCommand> {
        Ok(self.find(id)?.origin.clone())
    }

    fn find(&self, id: &str) -> Result<Arc<RunningCommand>> {
        let parked = lock(&self.0);
        let found = parked.iter().find(|parked| parked.id == id).ok_or_else(|| {
            Error::new(Code::NotFound, format!("No command is pending under the id `{id}`.")).hint(
                "A result ends with the daemon, and with its client's run. `echolot history list` shows what was sent.",
            )
        })?;
        Ok(found.command.clone())
    }

    /// Keeps a command until its agent's connection ends.
    fn park(&self, id: String, command: Arc<RunningCommand>) {
        let mut parked = lock(&self.0);
        if parked.iter().any(|other| other.id == id) {
            return;
        }
        if parked.len() == MAX_PENDING {
            parked.pop_front();
        }
        let agent = command.agent.clone();
        parked.push_back(ParkedCommand { id: id.clone(), command });

        let table = self.clone();
        tokio::spawn(async move {
            agent.while_connected(std::future::pending()).await;
            lock(&table.0).retain(|other| other.id != id);
        });
    }
}
