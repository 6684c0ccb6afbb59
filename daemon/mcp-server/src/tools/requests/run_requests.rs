//! The tool `run_requests`, which runs saved requests as a test.

use echolot_ops as ops;
use echolot_proto::run::{Outcome, RunStep};
use echolot_proto::{Code, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::budget;
use crate::calls::ToolContext;
use crate::exit::ToolReply;
use crate::tools::arguments::{NameValue, pairs};
use crate::tools::output::without_empty;

pub(crate) const DESCRIPTION: &str = "Runs saved requests in order as a test, and reports failed checks.";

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

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<ToolReply> {
    let paths = arguments.paths.unwrap_or_default();
    let variables = pairs(arguments.variables.unwrap_or_default());
    let environment = arguments.environment.as_deref();
    let bail = arguments.bail.unwrap_or(false);
    let mut steps = Vec::new();
    let on_step = |step: RunStep| {
        context.report_progress(format!("{}: {:?}", step.path, step.outcome));
        steps.push(step);
    };
    let summary = ops::runs::run_requests(&context.ops, &paths, environment, &variables, bail, on_step).await?;

    let mut value = json!({
        "ok": summary.ok,
        "passed": summary.passed,
        "failed": summary.failed,
        "skipped": summary.skipped,
        "time_ms": summary.time_ms,
        "results": steps.iter().map(describe_step).collect::<Vec<_>>(),
    });
    if !summary.warnings.is_empty() {
        value["warnings"] = summary.warnings.into();
    }
    if summary.checks_skipped > 0 {
        value["checks_skipped"] = summary.checks_skipped.into();
    }
    if budget::json_length(&value) > context.budget().content {
        let failed = steps.iter().filter(|step| step.outcome == Outcome::Failed);
        value["results"] = budget::take_fitting(failed.map(describe_step), context.budget().content).into();
        value["cut"] = "Only the first failures are listed. list_history has every exchange.".into();
    }
    // A failed check is a finding of the run. Only a request that the agent was not allowed to send fails the call.
    let is_error = steps.iter().any(was_not_allowed);
    Ok(ToolReply { value, is_error, is_content: false })
}

fn was_not_allowed(step: &RunStep) -> bool {
    let Some(error) = &step.error else { return false };
    matches!(error.code, Code::Refused | Code::Denied | Code::Limit | Code::AgentsOff)
}

/// One request of the run. Of its checks, only those that did not pass are shown.
fn describe_step(step: &RunStep) -> Value {
    let Some(exchange) = &step.response else {
        return without_empty(json!({"path": step.path, "outcome": step.outcome, "error": step.error}));
    };
    let checks_not_passed: Vec<_> = exchange.checks.iter().filter(|check| !check.passed).collect();
    without_empty(json!({
        "path": step.path,
        "outcome": step.outcome,
        "handle": exchange.handle,
        "status": exchange.status,
        "time_ms": exchange.time_ms,
        "checks": checks_not_passed,
        "warnings": exchange.warnings,
    }))
}
