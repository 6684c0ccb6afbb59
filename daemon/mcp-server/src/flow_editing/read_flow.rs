use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::Context;

pub(crate) const DESCRIPTION: &str = "Returns the text of a flow's file, as TOML or as fluent JavaScript.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The flow's slug or file.
    #[serde(alias = "name", alias = "flow")]
    path: String,
}

pub(crate) async fn run(context: &Context, arguments: Arguments) -> Result<Value> {
    let (file, source) = context.call.read_flow(&arguments.path).await?;
    Ok(json!({"file": file, "source": source}))
}
