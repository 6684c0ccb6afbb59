//! A command in an agent's shell that waits for a person, and how its result is collected.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::wire::method;

/// The name of a call from the host to a command, which has no answer. Its parameters are a sentence that says what the
/// command waits for.
pub const WAITING_NOTICE: &str = "shell.waiting";

/// Finds the command that has ended with [`crate::Code::Pending`] and this id.
#[derive(Serialize, Deserialize)]
pub struct FindPendingCommand {
    pub id: String,
}
method!(FindPendingCommand, "shell.find" -> PendingCommand);

/// What the CLI needs to print a result as the command itself would have.
#[derive(Clone, Serialize, Deserialize)]
pub struct PendingCommand {
    /// The name of the method whose call goes on in the daemon.
    pub method: String,
    /// The words of the command line, with the program first.
    pub command_line: Vec<String>,
    pub directory: PathBuf,
}

/// Waits again for a [`PendingCommand`]. The events and the output are those of its method, from the start.
#[derive(Serialize, Deserialize)]
pub struct CollectResult {
    pub id: String,
}
method!(CollectResult, "shell.collect" -> Value, Value);
