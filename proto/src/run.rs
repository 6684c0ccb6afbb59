//! Sending saved requests in order.

use std::path::PathBuf;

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
    /// A CSV or JSON file with the variables of each iteration.
    #[serde(default)]
    pub data: Option<PathBuf>,
    /// By default one, or one for each row of `data`.
    #[serde(default)]
    pub iterations: Option<u32>,
    /// How many iterations run at once.
    #[serde(default)]
    pub concurrency: u32,
    #[serde(default)]
    pub retries: u32,
    /// Sends every imported operation, with the spec's examples where values are missing.
    #[serde(default)]
    pub examples: bool,
}
method!(Run, "run" -> RunSummary, RunStep);

/// Shows what a run would send. It is a method of its own, since an older daemon would pass over a flag and send it all.
#[derive(Serialize, Deserialize)]
pub struct DryRun(pub Run);
method!(DryRun, "run.dry" -> RunSummary, RunStep);

/// One request of a run. It has a `response` or an `error`, or in a dry run a `request`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunStep {
    pub path: String,
    #[serde(default)]
    pub name: String,
    /// From 1, in a run that has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub iteration: Option<u32>,
    /// How many steps the whole run has.
    #[serde(default)]
    pub total: usize,
    /// How many failed tries came before this outcome.
    #[serde(default)]
    pub retries: u32,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub response: Option<Exchange>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<PlannedRequest>,
}

/// A request as it would go out, with its secrets masked. A value that the run has yet to get stands as `{{name}}`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedRequest {
    pub method: String,
    pub url: String,
    pub headers: Vec<Pair>,
    pub body: Option<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Failed,
    /// Not sent: the run ended early, a script skipped it, it is an imported change that nobody has edited or named, or
    /// it is of a kind that Echolot cannot send.
    Skipped,
    /// A dry run found that it would be sent.
    Planned,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunSummary {
    pub ok: bool,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// Only in a dry run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub planned: Option<usize>,
    pub checks_passed: usize,
    pub checks_failed: usize,
    /// Those of an agent on a value that is masked for it, and tests that a script skips.
    pub checks_skipped: usize,
    pub time_ms: u64,
    pub warnings: Vec<String>,
}

impl RunSummary {
    pub fn count(&mut self, step: &RunStep) {
        *match step.outcome {
            Outcome::Passed => &mut self.passed,
            Outcome::Failed => &mut self.failed,
            Outcome::Skipped => &mut self.skipped,
            Outcome::Planned => self.planned.get_or_insert(0),
        } += 1;
        for check in step.response.iter().flat_map(|response| &response.checks) {
            *match (check.skipped, check.passed) {
                (true, _) => &mut self.checks_skipped,
                (_, true) => &mut self.checks_passed,
                _ => &mut self.checks_failed,
            } += 1;
        }
    }
}
