//! The tool `compare_exchanges`, which shows how two past exchanges differ.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Says how two earlier exchanges differ, as unified diffs of their requests and \
    of their responses.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The older exchange's handle.
    first: String,
    /// The newer exchange's handle.
    second: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let comparison = ops::history::compare_exchanges(&context.ops, &arguments.first, &arguments.second).await?;
    Ok(json!(comparison))
}
