use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::text::shorten;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::requests::send_request::header_object;
use crate::requests::without_empty;

pub(crate) const DESCRIPTION: &str = "Shows a past request as it went out, with its headers and body, and the start \
    of its response.";

/// For each of the two bodies.
const ROOM: usize = 5_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// From list_history or send_request.
    handle: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let opened = ops::history::open_exchange(&context.call, &arguments.handle, ROOM).await?;
    let (it, is_cut) = (&opened.exchange, opened.is_cut || opened.body.is_none());
    let request = json!({
        "method": it.method,
        "url": it.url,
        "headers": header_object(&opened.request_headers),
        "body": opened.request_body.map(|body| shorten(&body, ROOM)),
    });
    let response = json!({
        "status": it.status,
        "mcp_error": it.mcp_error,
        "error": it.error,
        "time_ms": it.time_ms,
        "size": it.size,
        "headers": header_object(&opened.response_headers),
        "body": opened.body,
    });
    Ok(without_empty(json!({
        "at": it.time,
        "by": it.sender,
        "environment": it.environment,
        "path": it.path,
        "request": without_empty(request),
        "response": without_empty(response),
        "cut": is_cut.then_some("The body is long or binary. Read it with query_response and this handle."),
    })))
}
