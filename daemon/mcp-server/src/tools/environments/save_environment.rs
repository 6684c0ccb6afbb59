//! The tool `save_environment`, which makes an environment or changes its variables.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::arguments::{Text, assignment};

pub(crate) const DESCRIPTION: &str = "Makes an environment, or changes variables in one that is not protected. Those \
    you leave out stay.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The environment's slug or name.
    name: String,
    /// The variables to set or remove.
    variables: Option<Vec<Variable>>,
    /// Protects it. Only a person can undo that.
    protect: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Variable {
    /// The variable's name.
    name: String,
    /// Its value. May hold {{variables}}.
    value: Option<Text>,
    /// Declares a secret, whose value a person sets.
    secret: Option<bool>,
    /// Removes the variable.
    remove: Option<bool>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let mut assignments = Vec::new();
    for Variable { name, value, secret, remove } in arguments.variables.unwrap_or_default() {
        let assignment = assignment(&name, value, secret, remove)?;
        assignments.push((name, assignment));
    }
    let protect = arguments.protect == Some(true);
    let slug = ops::environments::save_environment(&context.ops, &arguments.name, protect, &assignments).await?;
    Ok(json!({"slug": slug}))
}
