//! The tool `delete_item`, which moves a request or a folder to the trash.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_workspace::edit::Deletion;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::output::without_empty;

pub(crate) const DESCRIPTION: &str = "Deletes a saved request, or a folder with all in it. The files go to a trash \
    folder. Needs approval.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A request or a folder, such as orders/list.
    path: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Deletion { path, requests, used_by, .. } = ops::requests::delete_item(&context.ops, &arguments.path).await?;
    Ok(without_empty(json!({"deleted": path, "requests": requests, "still_named_in": used_by})))
}
