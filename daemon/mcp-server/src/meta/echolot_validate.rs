use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::wanted;
use crate::calls::ToolContext;
use crate::flows::verdict;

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
    Ok(verdict(&ops::flows::validate_flow(&context.call, &wanted(arguments.path, arguments.source)?).await?))
}
