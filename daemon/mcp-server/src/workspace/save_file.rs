use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::arguments::Text;
use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Saves gathered data as a text file in the workspace's data/ folder. It \
    replaces only files that an agent saved.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// With its ending, such as orders.csv.
    name: String,
    /// The whole text.
    content: Text,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let file = ops::requests::save_file(&context.call, &arguments.name, &arguments.content.0).await?;
    Ok(json!({"file": file, "size": arguments.content.0.len()}))
}
