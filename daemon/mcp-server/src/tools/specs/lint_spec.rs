//! The tool `lint_spec`, which reports the mistakes in a spec.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Reports the mistakes in an OpenAPI document, each with its line, column, rule \
    and fix.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A file in specs/, such as shop.yaml.
    name: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let lint = ops::specs::lint_spec(&context.ops, &arguments.name).await?;
    Ok(super::describe_lint(lint, context.budget().content))
}
