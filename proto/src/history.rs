//! Past exchanges, as a person sees them. Every text is redacted.

use serde::{Deserialize, Serialize};

use crate::send::Pair;
use crate::wire::method;
use crate::workspace::Location;

/// Newest first.
#[derive(Serialize, Deserialize)]
pub struct ListHistory {
    pub workspace: Location,
    /// Looked for in the method, the URL and the saved request's path.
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
    /// One of these two is set.
    pub status: Option<u16>,
    pub error: Option<String>,
    pub time_ms: u64,
    pub size: u64,
}

#[derive(Serialize, Deserialize)]
pub struct OpenExchange {
    pub workspace: Location,
    pub id: String,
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
