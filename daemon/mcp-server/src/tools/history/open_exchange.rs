//! The tool `open_exchange`, which shows a past request and the start of its response.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::text::shorten;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::exchange_result::describe_headers;
use crate::tools::output::without_empty;

pub(crate) const DESCRIPTION: &str = "Shows a past request as it went out, with its headers and body, and the start \
    of its response.";

/// How much is shown of the request's body, and of the response's.
const BODY_ROOM: usize = 5_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// From list_history or send_request.
    handle: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let opened = ops::history::open_exchange(&context.ops, &arguments.handle, BODY_ROOM).await?;
    let exchange = &opened.exchange;
    let is_cut = opened.is_cut || opened.body.is_none();
    let request = json!({
        "method": exchange.method,
        "url": exchange.url,
        "headers": describe_headers(&opened.request_headers),
        "body": opened.request_body.map(|body| shorten(&body, BODY_ROOM)),
    });
    let response = json!({
        "status": exchange.status,
        "mcp_error": exchange.mcp_error,
        "error": exchange.error,
        "time_ms": exchange.time_ms,
        "size": exchange.size,
        "headers": describe_headers(&opened.response_headers),
        "body": opened.body,
    });
    Ok(without_empty(json!({
        "at": exchange.time,
        "by": exchange.sender,
        "environment": exchange.environment,
        "path": exchange.path,
        "request": without_empty(request),
        "response": without_empty(response),
        "cut": is_cut.then_some("The body is long or binary. Read it with query_response and this handle."),
    })))
}
