//! Checking that a server works.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::models::{Provider, Quality};
use super::{Connect, LogEntry};
use crate::wire::method;

/// Checks an MCP server step by step. A server that fails its check yields a [`Report`] too. An error means that no
/// check could be made.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CheckServer {
    pub connect: Connect,
    pub quality: bool,
    /// Fails the check on a quality problem.
    pub strict: bool,
    /// Fails the check when the tool list costs more than this with any provider.
    pub max_tokens: Option<usize>,
    /// Asks for [`Report::provider_tools`].
    pub provider: Option<Provider>,
    pub baseline: Option<PathBuf>,
    pub save_baseline: Option<PathBuf>,
}
method!(CheckServer, "mcp.check" -> Report, LogEntry);

impl CheckServer {
    /// A check of the eight steps and nothing more.
    pub fn plain(connect: Connect) -> Self {
        Self {
            connect,
            quality: false,
            strict: false,
            max_tokens: None,
            provider: None,
            baseline: None,
            save_baseline: None,
        }
    }
}

/// What a check found out about a server.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    pub ok: bool,
    pub server: Option<Identity>,
    pub protocol: Option<Protocol>,
    pub capabilities: Value,
    pub instructions: Option<String>,
    /// How long connecting took. If the connection is `reused`, this is the time of its first use.
    pub connect_ms: Option<u64>,
    /// Whether the check went over a connection that the daemon held.
    pub reused: bool,
    pub round_trip_ms: Option<u64>,
    pub steps: Vec<Step>,
    /// What is wrong with the server, though Echolot could work around it.
    pub warnings: Vec<String>,
    /// What is unusual, but harmless.
    pub notes: Vec<String>,
    pub tools: Vec<Value>,
    /// Whether paging through the tools was stopped at a limit, so that there may be more.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_short: bool,
    /// The tools that failed the `tools` step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub malformed_tools: Vec<Value>,
    pub resources: Vec<Value>,
    pub resource_templates: Vec<Value>,
    pub prompts: Vec<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quality: Option<Quality>,
    /// What differs from the baseline, worst first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Change>>,
    /// Why a server that passed every step is still not `ok`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmet: Vec<String>,
    /// The tool list as [`CheckServer::provider`] would receive it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider_tools: Option<Value>,
}

impl Report {
    /// How the step of this name ended, if the report has it.
    pub fn status(&self, name: StepName) -> Option<Status> {
        self.steps.iter().find(|step| step.name == name).map(|step| step.status)
    }
}

/// What a server calls itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Identity {
    pub name: String,
    pub version: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

/// How Echolot and a server talk to each other.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Protocol {
    pub version: String,
    pub kind: Era,
    pub transport: Transport,
    /// The revisions that the server lists; a session server names only the one it agreed to.
    pub supported: Vec<String>,
}

/// The two families of MCP revisions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Era {
    /// Revisions up to 2025-11-25, which open with `initialize`.
    Session,
    /// Revisions from 2026-07-28 on, where every request stands alone.
    Stateless,
}

/// What carries the messages to a server and back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Transport {
    Stdio,
    Http,
    Sse,
}

/// The outcome of one step of a check.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Step {
    pub name: StepName,
    pub status: Status,
    pub detail: String,
    pub fix: Option<String>,
    #[serde(default, rename = "httpStatus", skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    /// The `WWW-Authenticate` header, or an empty text. It is set when the step failed with HTTP 401 or 403.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub challenge: Option<String>,
    /// Whether the step failed because the server wants an OAuth sign-in.
    #[serde(default, rename = "signInRequired", skip_serializing_if = "std::ops::Not::not")]
    pub sign_in_required: bool,
}

/// The steps of a check, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum StepName {
    ServerStarts,
    Reachable,
    Authorization,
    Protocol,
    Liveness,
    Tools,
    Resources,
    Prompts,
}

impl StepName {
    pub const ALL: [Self; 8] = [
        Self::ServerStarts,
        Self::Reachable,
        Self::Authorization,
        Self::Protocol,
        Self::Liveness,
        Self::Tools,
        Self::Resources,
        Self::Prompts,
    ];
}

/// How a [`Step`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "StepStatus"))]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    Failed,
    Skipped,
}

/// One difference between a pinned tool list and today's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Change {
    pub grade: Grade,
    pub tool: String,
    /// A JSON path within the tool.
    pub path: String,
    pub message: String,
}

/// How much a [`Change`] matters. The worst grade comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    /// A call that worked may now fail, or its result may no longer be understood.
    Breaking,
    /// A model reads something else than before.
    Wording,
    Compatible,
}
