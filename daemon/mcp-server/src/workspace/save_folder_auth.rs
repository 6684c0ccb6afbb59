use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::requests::parts::Auth;

pub(crate) const DESCRIPTION: &str = "Sets the auth that the requests in a folder inherit. Credentials must be \
    {{variables}}.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The folder, such as orders.
    path: String,
    /// The folder's new auth.
    auth: Auth,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let requests = ops::requests::save_folder_auth(&context.call, &arguments.path, &arguments.auth.try_into()?).await?;
    Ok(json!({"path": arguments.path, "requests": requests}))
}
