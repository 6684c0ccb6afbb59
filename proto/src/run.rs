//! Sending saved requests in order.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::send::{Exchange, Pair};
use crate::wire::method;
use crate::workspace::Location;

/// Sends saved requests in order, with an event for each.
#[derive(Serialize, Deserialize)]
pub struct Run {
    pub workspace: Location,
    /// The folders or requests to run. With none, the whole workspace runs.
    pub paths: Vec<String>,
    pub environment: Option<String>,
    pub variables: Vec<Pair>,
    /// Ends the run at the first failure.
    pub bail: bool,
    pub save_captures: bool,
    /// Runs MCP servers that nobody reviewed. Only a headless host accepts it.
    #[serde(default)]
    pub trust: bool,
    /// A CSV or JSON file with the variables of each iteration.
    #[serde(default)]
    pub data: Option<PathBuf>,
    /// How often the requests run. The default is once, or once for each row of `data`.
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

/// Shows what a run would send. It is a method of its own, since an older daemon would pass over a flag and send
/// it all.
#[derive(Serialize, Deserialize)]
pub struct DryRun(pub Run);
method!(DryRun, "run.dry" -> RunSummary, RunStep);

/// One request of a run. It has a `response` or an `error`, or in a dry run a `request`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunStep {
    pub path: String,
    #[serde(default)]
    pub name: String,
    /// The number of the iteration, counted from 1, in a run that has several.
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

/// How one request of a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Failed,
    /// The request was not sent: the run ended early, a script skipped it, it is an imported change that nobody has
    /// edited or named, or it is of a kind that Echolot cannot send.
    Skipped,
    /// A dry run found that the request would be sent.
    Planned,
}

/// The totals of a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunSummary {
    pub ok: bool,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// How many requests would be sent. Only a dry run sets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub planned: Option<usize>,
    pub checks_passed: usize,
    pub checks_failed: usize,
    /// How many checks were skipped: an agent's checks of a value that is masked for it, and tests that a script skips.
    pub checks_skipped: usize,
    pub time_ms: u64,
    pub warnings: Vec<String>,
}

impl RunSummary {
    /// Adds a step and its checks to the totals.
    pub fn count(&mut self, step: &RunStep) {
        match step.outcome {
            Outcome::Passed => self.passed += 1,
            Outcome::Failed => self.failed += 1,
            Outcome::Skipped => self.skipped += 1,
            Outcome::Planned => *self.planned.get_or_insert(0) += 1,
        }
        let Some(response) = &step.response else { return };
        for check in &response.checks {
            if check.skipped {
                self.checks_skipped += 1;
            } else if check.passed {
                self.checks_passed += 1;
            } else {
                self.checks_failed += 1;
            }
        }
    }
}
