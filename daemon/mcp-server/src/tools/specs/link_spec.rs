//! The tool `link_spec`, which makes a folder follow a spec.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Makes a folder follow an OpenAPI document, and adds a request for each \
    operation that it lacks. The folder is made if needed, and its requests stay as they are.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A folder of requests, such as shop.
    folder: String,
    /// A file in specs/, such as shop.yaml.
    spec: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let comparison = ops::specs::link_spec(&context.ops, &arguments.folder, &arguments.spec).await?;
    Ok(super::describe_comparison(comparison, context.budget().content))
}
