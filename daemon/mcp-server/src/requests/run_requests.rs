use echolot_ops as ops;
use echolot_proto::run::{Outcome, RunStep};
use echolot_proto::send::Exchange;
use echolot_proto::{Code, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::without_empty;
use crate::arguments::{NameValue, pairs};
use crate::budget;
use crate::calls::ToolContext;
use crate::exit::Reply;

pub(crate) const DESCRIPTION: &str = "Runs saved requests in order as a test, passing captures on, and reports \
    failed checks.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// Requests or folders. Default: all.
    paths: Option<Vec<String>>,
    /// For this run only.
    variables: Option<Vec<NameValue>>,
    /// Another environment.
    environment: Option<String>,
    /// Stop at the first failure.
    bail: Option<bool>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Reply> {
    let mut steps = Vec::new();
    let report = |step: RunStep| {
        context.report(format!("{}: {:?}", step.path, step.outcome));
        steps.push(step);
    };
    let (paths, variables) = (arguments.paths.unwrap_or_default(), pairs(arguments.variables.unwrap_or_default()));
    let (environment, bail) = (arguments.environment.as_deref(), arguments.bail.unwrap_or(false));
    let summary = ops::runs::run_requests(&context.call, &paths, environment, &variables, bail, report).await?;

    let was_stopped = |step: &RunStep| {
        step.error
            .as_ref()
            .is_some_and(|it| matches!(it.code, Code::Refused | Code::Denied | Code::Limit | Code::AgentsOff))
    };
    let mut value = json!({
        "ok": summary.ok,
        "passed": summary.passed,
        "failed": summary.failed,
        "skipped": summary.skipped,
        "time_ms": summary.time_ms,
        "results": steps.iter().map(describe).collect::<Vec<_>>(),
    });
    if !summary.warnings.is_empty() {
        value["warnings"] = summary.warnings.into();
    }
    if summary.checks_skipped > 0 {
        value["checks_skipped"] = summary.checks_skipped.into();
    }
    if budget::length(&value) > budget::CONTENT {
        let failed = steps.iter().filter(|step| step.outcome == Outcome::Failed);
        value["results"] = budget::take_fitting(failed.map(describe), budget::CONTENT).into();
        value["cut"] = "Only the first failures are listed. list_history has every exchange.".into();
    }
    Ok(Reply { is_content: false, value, is_error: steps.iter().any(was_stopped) })
}

fn describe(RunStep { path, outcome, response, error, .. }: &RunStep) -> Value {
    let mut step = json!({"path": path, "outcome": outcome, "error": error});
    if let Some(Exchange { handle, status, time_ms, checks, warnings, .. }) = response {
        let open_checks: Vec<_> = checks.iter().filter(|check| !check.passed).collect();
        step = json!({
            "path": path, "outcome": outcome, "handle": handle, "status": status, "time_ms": time_ms,
            "checks": open_checks, "warnings": warnings,
        });
    }
    without_empty(step)
}
