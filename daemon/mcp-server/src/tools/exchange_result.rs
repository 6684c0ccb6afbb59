//! The result of a send, for `send_request` and for each saved request that is offered as a tool.

use echolot_common::blocking_if_large;
use echolot_ops::OpenedBody;
use echolot_proto::Result;
use echolot_proto::send::{Exchange, Pair};
use echolot_proto::text::{bytes, shorten};
use echolot_query::{BodySource, outline, text, whole_json};
use serde_json::{Map, Value, json};

use crate::budget;

/// How much is shown of a body that does not fit whole.
const PREVIEW_LENGTH: usize = 2_000;
/// A larger body is not even tried whole. Indented JSON up to this size may still fit once it is compact.
const MAX_WHOLE_BODY_SIZE: u64 = 100_000;
/// The characters that all headers together may take.
const HEADER_ROOM: usize = 3_000;
const MAX_HEADER_LENGTH: usize = 1_000;

/// Headers about the transport or for browsers, which say nothing about the API.
const UNINFORMATIVE_HEADERS: &[&str] = &[
    "alt-svc",
    "connection",
    "content-length",
    "content-security-policy",
    "date",
    "keep-alive",
    "nel",
    "permissions-policy",
    "referrer-policy",
    "report-to",
    "strict-transport-security",
    "transfer-encoding",
    "vary",
    "x-content-type-options",
    "x-frame-options",
    "x-xss-protection",
];

/// An exchange's status, checks and headers, and its body: whole if that fits, and otherwise as a preview.
pub(super) fn describe_exchange(exchange: Exchange, body: &OpenedBody) -> Result<Value> {
    let Exchange { handle, status, time_ms, size, checks, headers, captured, warnings, mcp_error, .. } = exchange;
    let mut result = json!({"handle": handle, "status": status, "time_ms": time_ms, "size": size, "checks": checks});
    if let Some(kind) = mcp_error {
        result["mcp_error"] = kind.name().into();
    }
    result["headers"] = budget::shrink(&describe_headers(&headers), HEADER_ROOM);
    if !captured.is_empty() {
        result["captured"] = captured.into();
    }
    if !warnings.is_empty() {
        result["warnings"] = warnings.into();
    }
    blocking_if_large(size, || add_body(&mut result, body, size))?;
    Ok(result)
}

/// The headers that say something about the API, as an object. A repeated header has a list of its values.
pub(super) fn describe_headers(headers: &[Pair]) -> Value {
    let mut object = Map::new();
    for Pair { name, value } in headers {
        if UNINFORMATIVE_HEADERS.contains(&name.as_str()) {
            continue;
        }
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

fn add_body(result: &mut Value, body: &OpenedBody, size: u64) -> Result<()> {
    if text::is_binary(body)? {
        result["body"] = Value::Null;
        result["cut"] = format!("The body is binary ({}), so it is not shown.", bytes(size)).into();
        return Ok(());
    }
    if body.size() <= MAX_WHOLE_BODY_SIZE {
        let whole = whole_body(body)?;
        if budget::json_length(result) + budget::json_length(&whole) <= budget::CONTENT_ROOM {
            result["body"] = whole;
            return Ok(());
        }
    }
    let preview = text::page(body, 0, PREVIEW_LENGTH)?.text;
    result["body"] = (preview + "…").into();
    if let Some(outline) = outline(body) {
        result["outline"] = outline.into();
    }
    result["cut"] =
        format!("`body` is the start of {}. Read the rest with query_response and this handle.", bytes(size)).into();
    Ok(())
}

/// The body as JSON if it is that, and otherwise as a text.
fn whole_body(body: &OpenedBody) -> Result<Value> {
    if let Ok(json) = whole_json(body) {
        return Ok(json);
    }
    let page = text::page(body, 0, usize::MAX / 2)?;
    Ok(page.text.into())
}
