use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::arguments::Text;
use crate::calls::Context;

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

pub(crate) async fn run(context: &Context, arguments: Arguments) -> Result<Value> {
    let file = context.call.save_file(&arguments.name, &arguments.content.0).await?;
    Ok(json!({"file": file, "size": arguments.content.0.len()}))
}
