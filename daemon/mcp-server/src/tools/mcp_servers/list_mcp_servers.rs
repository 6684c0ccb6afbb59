//! The tool `list_mcp_servers`, which lists the saved MCP servers.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_workspace::Parsed;
use echolot_workspace::model::Server;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::output::without_empty;

pub(crate) const DESCRIPTION: &str = "Lists the workspace's MCP servers, how each is reached, and whether it waits \
    for a person's review.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {}

pub(crate) async fn run(context: &ToolContext, _: Arguments) -> Result<Value> {
    let mut servers = Vec::new();
    for (parsed, needs_review) in ops::servers::masked_servers(&context.ops).await? {
        servers.push(describe_server(&parsed, needs_review));
    }
    Ok(json!({"servers": servers}))
}

fn describe_server(parsed: &Parsed<Server>, needs_review: bool) -> Value {
    let mut described = json!(parsed.value.launch);
    described["slug"] = parsed.value.slug.as_str().into();
    described["name"] = parsed.value.name.as_str().into();
    described["needs_review"] = needs_review.then_some(true).into();
    described["problem"] = parsed.usable().err().map(|error| error.to_string()).into();
    without_empty(described)
}
