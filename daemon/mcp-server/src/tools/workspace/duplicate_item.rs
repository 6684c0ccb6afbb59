//! The tool `duplicate_item`, which copies a request or a folder.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_workspace::edit::ItemDestination;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Copies a request, or a folder with all in it, and returns the copy's path.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A request or a folder, such as orders/list.
    path: String,
    /// Where the copy goes, or / for the top. Default: beside it.
    folder: Option<String>,
    /// The copy's name.
    name: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Arguments { path, folder, name } = arguments;
    let copy_path = ops::requests::duplicate_item(&context.ops, &path, &ItemDestination { folder, name }).await?;
    Ok(json!({"path": copy_path}))
}
