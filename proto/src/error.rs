//! The one error type that reaches a user.

use std::fmt;

use echolot_platform::sandbox;
use serde::{Deserialize, Serialize};

/// The next step for whatever a sandbox is in the way of.
pub const SANDBOX_HINT: &str = "In a coding agent's sandbox, use Echolot's MCP tools, which work from outside it, or \
                                have a person run this in their own terminal.";

/// A failure as a person, a script or an agent sees it: its kind, its cause and the next step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Failure"))]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// The next step for whoever reads the message.
    #[serde(default)]
    pub hint: Option<String>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None }
    }

    /// An error for a wrong command line, or wrong arguments to a tool.
    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Code::Usage, message)
    }

    /// An error for a failed call to the system. `doing` completes "Could not …".
    pub fn io(doing: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::new(Code::Io, format!("Could not {doing}: {cause}"))
    }

    /// An error for a file that the command line names. `what` completes "Could not read …".
    pub fn unreadable(what: impl fmt::Display, cause: &std::io::Error) -> Self {
        let hint = match cause.kind() {
            std::io::ErrorKind::NotFound => "Check the path. A relative one starts at the current folder.",
            _ => "Name a text file that you may read.",
        };
        Self::io(format_args!("read {what}"), cause).hint(hint)
    }

    /// An error for a port that could not be opened.
    pub fn cannot_listen(address: impl fmt::Display, cause: &std::io::Error) -> Self {
        let hint = if sandbox::is_refusal(cause) { SANDBOX_HINT } else { "Choose another port, or 0 for a free one." };
        Self::io(format_args!("listen on {address}"), cause).hint(hint)
    }

    /// An error that only a bug in Echolot can cause.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Code::Internal, format!("Echolot failed unexpectedly: {cause}"))
            .hint("This is a bug in Echolot. Other calls are not affected.")
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// The exit status of a command that fails with this error.
    pub fn exit_code(&self) -> u8 {
        match self.code {
            Code::Usage | Code::NoWorkspace | Code::UnknownEnvironment | Code::AgentsOff => 64,
            Code::Pending => 75,
            _ => 1,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hint {
            Some(hint) if self.message.ends_with(['.', '?', ':']) => write!(f, "{} {hint}", self.message),
            Some(hint) => write!(f, "{}. {hint}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

/// A result that fails with an [`Error`], unless another type is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of an [`Error`], which scripts and agents can match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    /// A wrong command line, or wrong arguments to a tool.
    Usage,
    NoWorkspace,
    UnknownEnvironment,
    /// The workspace's `[agents]` section keeps agents out.
    AgentsOff,
    NotFound,
    /// A workspace file cannot be used as it is.
    InvalidFile,
    /// A template names a variable without a value, or cannot be computed.
    Unresolved,
    Unsupported,
    /// The policy does not allow the action.
    Refused,
    /// The action goes ahead only once the person has confirmed it.
    Unconfirmed,
    /// A workspace's MCP server waits for `echolot trust`.
    Unreviewed,
    /// A person has to sign in first, or again.
    SignInRequired,
    /// An authorization server refused, or cannot be used as it describes itself.
    Authorization,
    /// The system keyring is turned off, missing, locked or silent.
    Keyring,
    /// A person said no, or nobody answered in time.
    Denied,
    /// A command in an agent's shell still waits for a person, and goes on in the daemon.
    Pending,
    Cancelled,
    /// A stated limit on size, nesting or rate was passed.
    Limit,
    /// A file changed after it was read, or exists already.
    Conflict,
    /// The request did not reach the server.
    Network,
    /// The request may have reached the server, and no whole answer came back.
    OutcomeUnknown,
    /// An MCP server failed, or answered with an error.
    Server,
    /// A call does not fit the names or schemas that its MCP server lists, and was not sent.
    Unfit,
    /// A pre-request script threw an error, or changed what it cannot.
    Script,
    /// A pre-request script chose not to send its request.
    Skipped,
    Io,
    NoDaemon,
    /// The daemon does not take this connection; the caller serves itself instead.
    Declined,
    Internal,
    /// A code from a newer version.
    #[serde(other)]
    Other,
}
