//! The tool `read_flow`, which returns the text of a flow's file.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Returns the text of a flow's file, as TOML or as fluent JavaScript.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The flow's slug or file.
    #[serde(alias = "name", alias = "flow")]
    path: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let (file, source) = ops::flows::read_flow(&context.ops, &arguments.path).await?;
    Ok(json!({"file": file, "source": source}))
}
