//! The tool `delete_mock`, which stops a mock and moves its file to the trash.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Stops a mock server and deletes its file, which goes to a trash folder. Needs \
    approval.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A name from run_mock's list.
    mock: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let deleted = ops::mocks::delete_mock(&context.ops, &arguments.mock).await?;
    Ok(json!({"deleted": deleted}))
}
