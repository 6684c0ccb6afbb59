use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::arguments::{Text, assignment};
use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Sets, declares as a secret, or removes one variable of the whole workspace. \
    Only a person gives a secret its value.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The variable's name.
    name: String,
    /// Its value. May hold {{variables}}.
    value: Option<Text>,
    /// Declares a secret, in place of a value.
    secret: Option<bool>,
    /// Removes the variable.
    remove: Option<bool>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Arguments { name, value, secret, remove } = arguments;
    ops::environments::set_variable(&context.call, &name, assignment(&name, value, secret, remove)?).await?;
    Ok(if remove == Some(true) { json!({"removed": name}) } else { json!({"set": name}) })
}
