//! The tool `delete_mock_route`, which removes one route from a mock.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_workspace::edit::MockEdit;
use echolot_workspace::model::Route;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Takes one route, with its responses, out of a mock.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A name from run_mock's list.
    mock: String,
    /// The route's method. GET unless set.
    method: Option<String>,
    /// The route's path, such as /users/{id}.
    path: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let route = Route::at(arguments.method.as_deref().unwrap_or("GET"), &arguments.path);
    let key = route.key();
    let (mock, _) = ops::mocks::edit_mock(&context.ops, &arguments.mock, MockEdit::Remove(route)).await?;
    Ok(json!({"mock": mock, "deleted": key}))
}
