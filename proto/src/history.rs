//! Past exchanges, as a person sees them. Every text is redacted.

use serde::{Deserialize, Serialize};

use crate::send::{McpError, Pair};
use crate::wire::method;
use crate::workspace::Location;

/// History keeps this many exchanges and bytes of all workspaces together. The oldest go first.
pub const MAX_EXCHANGES: u32 = 100_000;
pub const MAX_HISTORY_BYTES: u64 = 1_000_000_000;

/// Newest first.
#[derive(Serialize, Deserialize)]
pub struct ListHistory {
    pub workspace: Location,
    /// Looked for in the method, the URL, the saved request's path, what an MCP call named, and the sender.
    pub search: String,
    pub limit: u32,
}
method!(ListHistory, "history.list" -> Vec<PastExchange>);

#[derive(Serialize, Deserialize)]
pub struct PastExchange {
    pub id: String,
    /// In UTC.
    pub time: String,
    /// `person`, or `agent:` and the client's name.
    pub sender: String,
    pub environment: Option<String>,
    pub path: Option<String>,
    pub method: String,
    pub url: String,
    /// The tool, resource or prompt of an MCP call.
    #[serde(default)]
    pub subject: Option<String>,
    /// One of these three is set.
    #[serde(default)]
    pub mcp_error: Option<McpError>,
    pub status: Option<u16>,
    pub error: Option<String>,
    pub time_ms: u64,
    pub size: u64,
}

impl PastExchange {
    /// Such as `200`, `tool error` or `failed`.
    pub fn outcome(&self) -> String {
        match (self.mcp_error, self.status) {
            (Some(kind), _) => format!("{kind} error"),
            (_, Some(status)) => status.to_string(),
            _ => "failed".to_owned(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct OpenExchange {
    pub workspace: Location,
    pub id: String,
    /// With more of a long body than a page can show.
    #[serde(default)]
    pub whole: bool,
}
method!(OpenExchange, "history.open" -> OpenedExchange);

#[derive(Serialize, Deserialize)]
pub struct OpenedExchange {
    #[serde(flatten)]
    pub exchange: PastExchange,
    pub request_headers: Vec<Pair>,
    pub request_body: Option<String>,
    pub response_headers: Vec<Pair>,
    /// `None` if it is binary.
    pub body: Option<String>,
    /// `body` is only its start.
    pub is_cut: bool,
}

#[derive(Serialize, Deserialize)]
pub struct CompareExchanges {
    pub workspace: Location,
    pub first: String,
    pub second: String,
}
method!(CompareExchanges, "history.compare" -> Difference);

/// Unified diffs, each empty if the two agree. JSON is indented first.
#[derive(Serialize, Deserialize)]
pub struct Difference {
    pub same: bool,
    pub request: String,
    pub response: String,
}

#[derive(Serialize, Deserialize)]
pub struct ClearHistory {
    pub workspace: Location,
}
method!(ClearHistory, "history.clear" -> Cleared);

#[derive(Serialize, Deserialize)]
pub struct Cleared {
    pub deleted: usize,
}
