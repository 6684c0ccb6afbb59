//! The tool `create_folder`, which makes an empty folder for requests.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Makes an empty folder for requests and returns its path.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A short name. The path is made from it.
    name: String,
    /// The folder to make it in. Default: the top.
    parent: Option<String>,
    /// What the folder is for.
    docs: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Arguments { name, parent, docs } = arguments;
    let path = ops::requests::create_folder(&context.ops, &parent.unwrap_or_default(), &name, docs).await?;
    Ok(json!({"path": path}))
}
