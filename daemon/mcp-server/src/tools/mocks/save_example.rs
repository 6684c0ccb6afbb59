//! The tool `save_example`, which copies a past response into a mock.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::output::without_empty;

pub(crate) const DESCRIPTION: &str = "Copies a past response into a mock, which then answers that method and path \
    with it. Secrets in it become placeholders.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// From send_request or list_history.
    handle: String,
    /// A name from run_mock's list.
    mock: String,
    /// The route's path, such as /users/{id}, if not the one that was sent to.
    path: Option<String>,
    /// The response's name, if not its status. One of that name is replaced.
    name: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Arguments { handle, mock, path, name } = arguments;
    let (edited, route) = ops::mocks::save_example(&context.ops, &handle, &mock, path.as_deref(), name).await?;
    let (mock, warnings) = edited;
    Ok(without_empty(json!({"mock": mock, "route": route, "warnings": warnings})))
}
