//! The tool `set_variable`, which sets or removes a variable of the whole workspace.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::arguments::{Text, assignment};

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
    let assignment = assignment(&name, value, secret, remove)?;
    ops::environments::set_variable(&context.ops, &name, assignment).await?;
    Ok(if remove == Some(true) { json!({"removed": name}) } else { json!({"set": name}) })
}
