use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::arguments::{Text, assignment};
use crate::calls::ToolContext;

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
    let assign =
        |Variable { name, value, secret, remove }| assignment(&name, value, secret, remove).map(|it| (name, it));
    let assignments = arguments.variables.into_iter().flatten().map(assign).collect::<Result<Vec<_>>>()?;
    let slug = ops::environments::save_environment(
        &context.call,
        &arguments.name,
        arguments.protect == Some(true),
        &assignments,
    )
    .await?;
    Ok(json!({"slug": slug}))
}
