//! The result of a send, for `send_request` and for each saved request that is called as a capability.

use base64::prelude::{BASE64_STANDARD, Engine};
use echolot_common::{blocking, blocking_if_large};
use echolot_ops::OpenedBody;
use echolot_ops::requests::ToolResponse;
use echolot_proto::Result;
use echolot_proto::send::{Exchange, Pair};
use echolot_proto::text::{bytes, shorten};
use echolot_query::{BodySource, outline, text, whole_json};
use serde_json::{Map, Value, json};

use super::body_query::BodyQuery;
use crate::budget;
use crate::calls::ToolContext;
use crate::content::text_block;
use crate::exit::ToolReply;

/// How much is shown of a body that does not fit whole.
const PREVIEW_LENGTH: usize = 1_000;
/// A larger body is not even tried whole. Indented JSON up to this size may still fit once it is compact.
const MAX_WHOLE_BODY_SIZE: u64 = 100_000;
/// The bytes that all headers together may take.
const HEADER_ROOM: usize = 3_000;
const MAX_HEADER_LENGTH: usize = 1_000;

/// Headers about the transport, for caches or for browsers, which say nothing about the API. A `-` at the end stands
/// for any rest.
const DULL_HEADERS: &str = "accept-ranges access-control- age alt-svc cache-control cf- connection content-encoding \
    content-length content-security-policy content-security-policy-report-only cross-origin- date expect-ct expires \
    keep-alive nel origin-agent-cluster permissions-policy pragma referrer-policy report-to reporting-endpoints server \
    server-timing strict-transport-security transfer-encoding vary via x-amz-cf- x-cache x-cache- x-content-type-options \
    x-dns-prefetch-control x-download-options x-envoy- x-frame-options x-permitted-cross-domain-policies x-powered-by \
    x-runtime x-served-by x-timer x-xss-protection";

/// The reply to one send. An image comes as a block of its own, which a model can look at.
pub(super) fn exchange_reply(
    context: &ToolContext,
    mut response: ToolResponse,
    query: Option<&BodyQuery>,
) -> Result<ToolReply> {
    let image = response.image.take().filter(|_| context.is_for_model());
    let Some(image) = image else {
        let mut result = describe_head(&response);
        let room = context.budget().content.saturating_sub(budget::json_length(&result));
        add_content(&mut result, &response, query, room)?;
        return Ok(result.into());
    };
    let head = text_block(describe_head(&response).to_string());
    let image = json!({"type": "image", "mimeType": image.media_type, "data": BASE64_STANDARD.encode(image.bytes)});
    let value = json!({"handle": response.exchange.handle, "content": [head, image]});
    Ok(ToolReply { value, is_error: false, is_content: true })
}

/// All of a response but its body. A check that has passed is left out.
pub(super) fn describe_head(response: &ToolResponse) -> Value {
    let Exchange { handle, status, time_ms, size, checks, headers, captured, warnings, mcp_error, .. } =
        &response.exchange;
    let checks: Vec<_> = checks.iter().filter(|check| !check.passed).collect();
    let mut result = json!({"handle": handle, "status": status, "time_ms": time_ms, "size": size, "checks": checks});
    if let Some(kind) = mcp_error {
        result["mcp_error"] = kind.name().into();
    }
    result["headers"] = budget::shrink(&describe_headers(headers), HEADER_ROOM);
    if !captured.is_empty() {
        result["captured"] = json!(captured);
    }
    if !warnings.is_empty() {
        result["warnings"] = json!(warnings);
    }
    if let Some(pages) = &response.pages {
        result["pages"] = pages.count.into();
        if let Some(unread) = &pages.unread {
            result["incomplete"] = unread.as_str().into();
        }
    }
    result
}

/// The headers that say something about the API, as an object. A repeated header has a list of its values.
pub(super) fn describe_headers(headers: &[Pair]) -> Value {
    let mut object = Map::new();
    for Pair { name, value } in headers.iter().filter(|header| !is_dull(&header.name)) {
        let value = Value::from(shorten(value, MAX_HEADER_LENGTH));
        match object.get_mut(name) {
            None => {
                object.insert(name.clone(), value);
            }
            Some(Value::Array(values)) => values.push(value),
            Some(first) => *first = json!([first, value]),
        }
    }
    object.into()
}

fn is_dull(header: &str) -> bool {
    DULL_HEADERS.split(' ').any(|dull| dull == header || (dull.ends_with('-') && header.starts_with(dull)))
}

/// Adds the matches of `query`, or else the body: whole if that fits in `room`, and otherwise as a preview. The body of
/// a failure says why it is one, so that is never filtered.
pub(super) fn add_content(
    result: &mut Value,
    response: &ToolResponse,
    query: Option<&BodyQuery>,
    room: usize,
) -> Result<()> {
    let body = &response.body;
    let has_failed = response.exchange.status >= 400 || response.exchange.mcp_error.is_some();
    let Some(query) = query.filter(|_| !has_failed && body.size() > 0) else {
        return blocking_if_large(body.size(), || add_body(result, body, response.exchange.size, room));
    };
    match blocking(|| query.answer(body, 0, room)) {
        Ok(Value::Object(answer)) => {
            for (name, member) in answer {
                result[name] = member;
            }
        }
        Ok(_) => {}
        // The request has gone out, so this must not read as a failure that is mended by sending again.
        Err(error) => {
            let advice = "The request was sent. Mend the query, and give it to query_response with this handle.";
            result["query_error"] = format!("{} {advice}", error.message).into();
            result["outline"] = blocking(|| outline(body)).into();
        }
    }
    Ok(())
}

fn add_body(result: &mut Value, body: &OpenedBody, size: u64, room: usize) -> Result<()> {
    if text::is_binary(body)? {
        result["body"] = Value::Null;
        result["cut"] = format!("The body is binary ({}), so it is not shown.", bytes(size)).into();
        return Ok(());
    }
    if let Some(whole) = body_within(body, room)? {
        result["body"] = whole;
        return Ok(());
    }
    let preview = text::page(body, 0, PREVIEW_LENGTH.min(room / 4))?.text;
    result["body"] = (preview + "…").into();
    if let Some(outline) = outline(body) {
        result["outline"] = shorten(&outline, room / 2).into();
    }
    result["cut"] =
        format!("`body` is the start of {}. Read the rest with query_response and this handle.", bytes(size)).into();
    Ok(())
}

/// The whole body, if it is a text that fits in `room`.
pub(super) fn body_within(body: &OpenedBody, room: usize) -> Result<Option<Value>> {
    if body.size() > MAX_WHOLE_BODY_SIZE || text::is_binary(body)? {
        return Ok(None);
    }
    Ok(Some(whole_body(body)?).filter(|whole| budget::json_length(whole) <= room))
}

/// The body as JSON if it is that, and otherwise as a text.
fn whole_body(body: &OpenedBody) -> Result<Value> {
    if let Ok(json) = whole_json(body) {
        return Ok(json);
    }
    let page = text::page(body, 0, usize::MAX / 2)?;
    Ok(page.text.into())
}
