//! The tool `create_requests_from_mock`, which saves a request for each of a mock's routes.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::output::{describe_import_notes, without_empty};

pub(crate) const DESCRIPTION: &str = "Adds a folder with one saved request for each of a mock's routes, pointed at \
    that mock.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A name from run_mock's list.
    mock: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let imported = ops::mocks::create_requests_from_mock(&context.ops, &arguments.mock).await?;
    let notes = describe_import_notes(imported.notes);
    Ok(without_empty(json!({"folder": imported.paths.first(), "requests": imported.requests, "notes": notes})))
}
