//! The tool `save_flow`, which checks a flow and saves it.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::calls::ToolContext;
use crate::tools::output::describe_checked_flow;

pub(crate) const DESCRIPTION: &str = "Saves a flow, new or in place of the one of that name. One with errors is not saved. \
    echolot_describe with the id `flows` explains both forms.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The flow's slug or file.
    #[serde(alias = "name", alias = "flow")]
    path: String,
    /// The whole file: TOML blocks and wires, or fluent JavaScript.
    #[serde(alias = "content", alias = "text")]
    source: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let checked = ops::flows::save_flow(&context.ops, &arguments.path, &arguments.source).await?;
    Ok(describe_checked_flow(&checked))
}
