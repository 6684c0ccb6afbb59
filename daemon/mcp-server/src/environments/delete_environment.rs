use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::Context;

pub(crate) const DESCRIPTION: &str = "Moves the file of an unprotected environment to the trash, once a person \
    approves.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The environment's slug or name.
    name: String,
}

pub(crate) async fn run(context: &Context, arguments: Arguments) -> Result<Value> {
    Ok(json!({"deleted": context.call.delete_environment(&arguments.name).await?}))
}
