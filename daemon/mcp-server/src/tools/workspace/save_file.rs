//! The tool `save_file`, which saves a text file in the workspace's `data/` folder.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::arguments::Text;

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
    let Text(content) = arguments.content;
    let file = ops::requests::save_file(&context.ops, &arguments.name, &content).await?;
    Ok(json!({"file": file, "size": content.len()}))
}
