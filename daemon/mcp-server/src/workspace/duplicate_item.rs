use echolot_engine::Destination;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::Context;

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

pub(crate) async fn run(context: &Context, arguments: Arguments) -> Result<Value> {
    let Arguments { path, folder, name } = arguments;
    Ok(json!({"path": context.call.duplicate_item(&path, &Destination { folder, name }).await?}))
}
