use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::requests::without_empty;
use crate::workspace::import::note;

pub(crate) const DESCRIPTION: &str = "Adds a folder with one saved request for each of a mock's routes, pointed at \
    that mock.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A name from run_mock's list.
    mock: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let made = ops::mocks::create_requests_from_mock(&context.call, &arguments.mock).await?;
    let notes: Vec<_> = made.notes.into_iter().map(note).collect();
    Ok(without_empty(json!({"folder": made.paths.first(), "requests": made.requests, "notes": notes})))
}
