//! The tool `delete_environment`, which moves an environment's file to the trash.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Moves the file of an unprotected environment to the trash, once a person \
    approves.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The environment's slug or name.
    name: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let deleted = ops::environments::delete_environment(&context.ops, &arguments.name).await?;
    Ok(json!({"deleted": deleted}))
}
