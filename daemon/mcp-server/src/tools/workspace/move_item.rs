//! The tool `move_item`, which moves or renames a request or a folder.

use echolot_ops as ops;
use echolot_proto::{Error, Result};
use echolot_workspace::edit::ItemDestination;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Moves or renames a request or a folder, with its files, and updates the flows \
    and scripts that name it. In another folder it inherits other auth and variables.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A request or a folder, such as orders/list.
    path: String,
    /// Where it goes, or / for the top. Made if needed.
    folder: Option<String>,
    /// A new name, which changes the path too.
    name: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Arguments { path, folder, name } = arguments;
    if folder.is_none() && name.is_none() {
        return Err(Error::usage("Nothing would change.").hint("Give `folder`, `name` or both."));
    }
    let (path, updated) = ops::requests::move_item(&context.ops, &path, &ItemDestination { folder, name }).await?;
    Ok(json!({"path": path, "updated": updated}))
}
