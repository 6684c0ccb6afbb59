//! The tool `echolot_runs_show`, which shows the journal of a flow's run.

use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::calls::ToolContext;
use crate::tools::descriptions;

pub(crate) const DESCRIPTION: &str = "Shows a run's journal: each block's input and output.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The run.
    #[serde(rename = "runId", alias = "run_id", alias = "id")]
    run: String,
    /// Only this one.
    block: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    descriptions::journal(&context.ops, &arguments.run, arguments.block.as_deref(), context.budget()).await
}
