//! Sending saved requests in order.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::send::{Exchange, Pair};
use crate::wire::method;
use crate::workspace::Location;

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub workspace: Location,
    /// Folders or requests. With none, the whole workspace runs.
    pub paths: Vec<String>,
    pub environment: Option<String>,
    pub variables: Vec<Pair>,
    pub bail: bool,
    pub save_captures: bool,
    /// Runs MCP servers that nobody reviewed. Only a headless host accepts it.
    #[serde(default)]
    pub trust: bool,
}
method!(Run, "run" -> RunSummary, RunStep);

/// One request of a run. It has a `response` or an `error`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunStep {
    pub path: String,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub response: Option<Exchange>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Failed,
    /// Not sent: the run ended early, or it is of a kind that Echolot cannot send.
    Skipped,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunSummary {
    pub ok: bool,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub checks_passed: usize,
    pub checks_failed: usize,
    /// Those of an agent on a value that is masked for it.
    pub checks_skipped: usize,
    pub time_ms: u64,
    pub warnings: Vec<String>,
}
