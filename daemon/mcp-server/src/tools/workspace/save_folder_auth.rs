//! The tool `save_folder_auth`, which sets the auth that a folder's requests inherit.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::request_parts::Auth;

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
    let auth = arguments.auth.try_into()?;
    let requests = ops::requests::save_folder_auth(&context.ops, &arguments.path, &auth).await?;
    Ok(json!({"path": arguments.path, "requests": requests}))
}
