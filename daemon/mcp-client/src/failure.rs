use echolot_proto::{Code, Error, text};
use serde_json::Value;

use crate::{Log, MAX_MESSAGE};

/// Why something did not work, and what to do about it.
#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
    pub fix: String,
    /// The HTTP status that came with it.
    pub status: Option<u16>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// The command could not be run.
    NotStarted,
    /// The process ended or closed its output.
    Exited,
    /// Nothing reached the server.
    Unreachable,
    /// HTTP 401 or 403 with its `WWW-Authenticate` header, or else no token could be had and nothing was sent.
    Unauthorized {
        challenge: Option<String>,
        code: Code,
    },
    /// An HTTP status that carries no MCP answer.
    Status,
    /// HTTP 404 for a session that the server had opened.
    SessionGone,
    /// The server answered with this JSON-RPC error.
    Rpc(Box<Value>),
    /// No answer came in time.
    Silent,
    /// The connection ended before the answer.
    Cut,
    /// What came is not what the protocol asks for.
    Malformed,
    Limit,
    /// The person's own input cannot be used.
    Input,
    /// The call does not fit what the server lists, so it was not sent.
    Unfit,
    /// The server cannot go on without a reply that it did not get.
    Declined,
    Cancelled,
}

pub(crate) const METHOD_NOT_FOUND: i64 = -32601;
pub(crate) const SEE_MESSAGES: &str = "With --verbose, `echolot mcp check` and `mcp call` show every message.";

impl Failure {
    pub(crate) fn new(cause: Cause, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause, message: message.into(), fix: fix.into(), status: None }
    }

    pub(crate) fn with_status(self, status: reqwest::StatusCode) -> Self {
        Self { status: Some(status.as_u16()), ..self }
    }

    pub(crate) fn rpc(method: &str, error: Value, log: &Log) -> Self {
        let said = match (error["code"].as_i64(), error["message"].as_str()) {
            (Some(code), Some(message)) => format!("error {code}: {}", log.quote(message)),
            _ => format!("the error {}", log.quote(&error.to_string())),
        };
        let fix = match error["code"].as_i64() {
            Some(METHOD_NOT_FOUND) => format!("The server has no handler for {method}. Add one, or do not offer it."),
            Some(-32603) => "The server failed inside. Its own log should say why.".to_owned(),
            _ => SEE_MESSAGES.to_owned(),
        };
        Self::new(Cause::Rpc(Box::new(error)), format!("The server answered {method} with {said}"), fix)
    }

    pub(crate) fn too_long() -> Self {
        let limit = text::bytes(MAX_MESSAGE as u64);
        Self::new(
            Cause::Limit,
            format!("The server sent more than {limit} without ending a message."),
            "End each message with a newline, split long lists into pages, and link to large content.",
        )
    }

    pub(crate) fn no_token(error: Error) -> Self {
        let cause = Cause::Unauthorized { challenge: None, code: error.code };
        Self::new(cause, error.message, error.hint.unwrap_or_default())
    }

    pub fn cancelled() -> Self {
        Self::new(Cause::Cancelled, "Cancelled.", "The server was told to stop.")
    }

    /// The JSON-RPC error that the server sent.
    pub fn rpc_error(&self) -> Option<&Value> {
        match &self.cause {
            Cause::Rpc(error) => Some(error),
            _ => None,
        }
    }

    pub(crate) fn rpc_code(&self) -> Option<i64> {
        self.rpc_error()?["code"].as_i64()
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let code = match failure.cause {
            Cause::Unauthorized { code, .. } => code,
            Cause::Limit => Code::Limit,
            Cause::Input => Code::Usage,
            Cause::Unfit => Code::Unfit,
            Cause::Declined => Code::Denied,
            Cause::Cancelled => Code::Cancelled,
            Cause::NotStarted | Cause::Unreachable => Code::Network,
            _ => Code::Server,
        };
        Self::new(code, failure.message).hint(failure.fix)
    }
}
