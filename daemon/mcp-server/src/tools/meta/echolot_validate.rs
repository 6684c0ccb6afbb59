//! The tool `echolot_validate`, which checks a flow without running it.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::flow_reference;
use crate::calls::ToolContext;
use crate::tools::output::describe_checked_flow;

pub(crate) const DESCRIPTION: &str = "Reports every problem in a flow, and sends nothing.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A saved flow.
    path: Option<String>,
    /// Or its text.
    source: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let flow = flow_reference(arguments.path, arguments.source)?;
    let checked = ops::flows::validate_flow(&context.ops, &flow).await?;
    Ok(describe_checked_flow(&checked))
}
