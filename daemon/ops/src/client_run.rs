//! One run of a coding agent's client, to which the commands in its shell belong.

use std::path::Path;

use echolot_common::short_digest;
use echolot_platform::ancestry::{ProcessIdentity, setter_of_variable};
use echolot_proto::Caller;
use echolot_proto::text::{shorten, visible_line};

/// An id has as many digits as that of any other agent.
const ID_DIGITS: usize = 8;
const MAX_NAME_CHARACTERS: usize = 60;

/// The run of a client that a marked process belongs to.
pub struct ClientRun {
    /// The client's name, which is safe to show.
    pub client: String,
    /// The client's process. It is unknown from inside some sandboxes, and once a command's shell has ended.
    pub process: Option<ProcessIdentity>,
    /// What tells this run from the client's others: its conversation, or else its process.
    key: Option<String>,
}

impl ClientRun {
    /// Finds the run of a process in an agent's shell. Any other process has none.
    pub fn of(caller: &Caller) -> Option<Self> {
        let mark = caller.agent_mark()?;
        let process = setter_of_variable(caller.pid, mark.variable, caller.variable(mark.variable)?);
        let key = match (mark.conversation, &process) {
            (Some(conversation), _) => Some(format!("conversation {conversation}")),
            (None, Some(ProcessIdentity { pid, started })) => Some(format!("process {pid} {started}")),
            (None, None) => None,
        };
        Some(Self { client: visible_line(&shorten(mark.client, MAX_NAME_CHARACTERS)), process, key })
    }

    /// Whether the run can be told from the client's others. All commands for which it cannot are one agent.
    pub fn is_known(&self) -> bool {
        self.key.is_some()
    }

    /// The id of the run's agent in a workspace. Every host works out the same one.
    pub fn agent_id(&self, workspace: &Path) -> String {
        let key = self.key.as_deref().unwrap_or_default();
        short_digest(&format!("{}\n{key}\n{}", self.client, workspace.display()), ID_DIGITS)
    }
}
