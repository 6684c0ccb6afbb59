//! Checking that a server works.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::models::{Provider, Quality};
use super::{Connect, LogEntry};
use crate::wire::method;

/// A server that fails its check is a [`Report`] too. An error means that no check could be made.
#[derive(Clone, Serialize, Deserialize)]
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
    /// The eight steps and nothing more.
    pub fn plain(connect: Connect) -> Self {
        let (quality, strict, max_tokens, provider, baseline, save_baseline) = Default::default();
        Self { connect, quality, strict, max_tokens, provider, baseline, save_baseline }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    pub ok: bool,
    pub server: Option<Identity>,
    pub protocol: Option<Protocol>,
    pub capabilities: Value,
    pub instructions: Option<String>,
    /// Of the connection's first use, if it is `reused`.
    pub connect_ms: Option<u64>,
    /// The check went over a connection that the daemon held.
    pub reused: bool,
    pub round_trip_ms: Option<u64>,
    pub steps: Vec<Step>,
    /// What is wrong with the server, though Echolot could work around it.
    pub warnings: Vec<String>,
    /// What is unusual, but harmless.
    pub notes: Vec<String>,
    pub tools: Vec<Value>,
    /// Paging through the tools was stopped at a limit, so there may be more.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cut_short: bool,
    /// The tools that failed the `tools` step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub malformed_tools: Vec<Value>,
    pub resources: Vec<Value>,
    pub resource_templates: Vec<Value>,
    pub prompts: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quality: Option<Quality>,
    /// What differs from the baseline, worst first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Change>>,
    /// Why a server that passed every step is still not `ok`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmet: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_tools: Option<Value>,
}

impl Report {
    pub fn status(&self, name: StepName) -> Option<Status> {
        self.steps.iter().find(|step| step.name == name).map(|step| step.status)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub version: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Protocol {
    pub version: String,
    pub kind: Era,
    pub transport: Transport,
    /// The revisions that the server lists; a session server names only the one it agreed to.
    pub supported: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Era {
    /// Revisions up to 2025-11-25, which open with `initialize`.
    Session,
    /// From 2026-07-28 on, where every request stands alone.
    Stateless,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Transport {
    Stdio,
    Http,
    Sse,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub name: StepName,
    pub status: Status,
    pub detail: String,
    pub fix: Option<String>,
    #[serde(default, rename = "httpStatus", skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    /// Set when the step failed with HTTP 401 or 403: the `WWW-Authenticate` header, or nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub challenge: Option<String>,
}

/// In the order of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    pub const ALL: [Self; 8] = {
        use StepName::{Authorization, Liveness, Prompts, Protocol, Reachable, Resources, ServerStarts, Tools};
        [ServerStarts, Reachable, Authorization, Protocol, Liveness, Tools, Resources, Prompts]
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    Failed,
    Skipped,
}

/// One difference between a pinned tool list and today's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub grade: Grade,
    pub tool: String,
    /// A JSON path within the tool.
    pub path: String,
    pub message: String,
}

/// Ordered worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    /// A call that worked may now fail, or its result may no longer be understood.
    Breaking,
    /// A model reads something else than before.
    Wording,
    Compatible,
}
