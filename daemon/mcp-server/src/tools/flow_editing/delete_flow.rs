//! The tool `delete_flow`, which moves a flow's file to the trash.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Moves a flow's file to the trash folder. A person has to approve.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The flow's slug or file.
    #[serde(alias = "name", alias = "flow")]
    path: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let deleted = ops::flows::delete_flow(&context.ops, &arguments.path).await?;
    Ok(json!({"deleted": deleted}))
}
