//! Turns a response into a flow's value, and says whether its block has failed.

use std::io::Read;

use echolot_flow::MAX_VALUE;
use echolot_pipeline::{BodyView, Sent};
use echolot_proto::encoding::without_bom;
use echolot_proto::send::{Exchange, Pair};
use echolot_proto::text::{bytes, shorten};
use echolot_proto::{Code, Error, Result};
use echolot_query::text::is_binary;
use echolot_redact::Placeholders;
use serde_json::{Map, Value, json};

use crate::lane_loan::GO_ON_AFTER_FAILURE;

/// Returns a response as a flow sees it, with a placeholder for whatever redaction masks in it.
pub fn value(sent: &Sent, placeholders: &Placeholders) -> Result<Value> {
    let Sent { raw, masked, redactor, exchange, .. } = sent;
    let seen = redactor.as_ref().map(|redactor| raw.redacted(&redactor.for_flow(placeholders)));
    let seen = seen.as_ref().unwrap_or(masked);
    let body = text_of(&seen.body)?.as_deref().map(json_or_text).unwrap_or_default();
    let headers = header_object(seen.headers());
    Ok(json!({"status": raw.status(), "headers": headers, "body": body, "time": raw.time_ms, "url": exchange.url}))
}

/// Reads a body as text, and returns `None` for a binary one.
fn text_of(body: &BodyView) -> Result<Option<String>> {
    if is_binary(body)? {
        return Ok(None);
    }
    let mut read = Vec::new();
    body.reader()
        .take(MAX_VALUE as u64 + 1)
        .read_to_end(&mut read)
        .map_err(|cause| Error::io("read the response", cause))?;
    if read.len() > MAX_VALUE {
        let message =
            format!("The response is larger than the limit of {} for a flow's value.", bytes(MAX_VALUE as u64));
        return Err(Error::new(Code::Limit, message).hint("Ask the server for less at a time."));
    }
    Ok(Some(String::from_utf8_lossy(&read).into_owned()))
}

fn json_or_text(text: &str) -> Value {
    serde_json::from_str(without_bom(text)).unwrap_or_else(|_| text.into())
}

/// Makes an object of headers. The values of a repeated header are joined with commas.
fn header_object(headers: &[Pair]) -> Value {
    let mut object = Map::new();
    for Pair { name, value } in headers {
        let joined = match object.get(name).and_then(Value::as_str) {
            Some(earlier) => format!("{earlier}, {value}"),
            None => value.clone(),
        };
        object.insert(name.clone(), joined.into());
    }
    object.into()
}

/// Returns what a tool means: its structured result, or else its text, read as JSON if it is that.
pub fn plugin_result(mut result: Value) -> Value {
    if let Some(structured) = result.get_mut("structuredContent") {
        return structured.take();
    }
    let Some(blocks) = result["content"].as_array() else { return result };
    let texts: Option<Vec<_>> = blocks.iter().map(|block| block["text"].as_str()).collect();
    match texts {
        Some(texts) => json_or_text(&texts.join("\n")),
        None => result,
    }
}

/// Returns the status line that is shown beside a block. An MCP call has none.
pub fn note(Sent { exchange, raw, .. }: &Sent) -> Option<String> {
    raw.http().is_some().then(|| format!("{} {}", exchange.status, exchange.reason))
}

/// Returns why a block has failed although it got a response, if it has. `response` is its [`value`].
pub fn failure(exchange: &Exchange, response: &Value) -> Option<Error> {
    if exchange.passed() {
        return None;
    }
    let message = failure_message(exchange, &response["body"]);
    let hint = match &exchange.handle {
        Some(handle) => format!("History has the response as {handle}. {GO_ON_AFTER_FAILURE}"),
        None => GO_ON_AFTER_FAILURE.to_owned(),
    };
    Some(Error::new(Code::Server, message).hint(hint))
}

fn failure_message(exchange: &Exchange, body: &Value) -> String {
    let failed_checks = exchange.checks.iter().filter(|check| !check.passed);
    let failed_names: Vec<_> = failed_checks.map(|check| format!("`{}`", check.name)).collect();
    if !failed_names.is_empty() {
        return format!("It got a {}, and failed {}.", exchange.status, failed_names.join(", "));
    }
    if exchange.mcp_error.is_some() {
        let words = body["content"][0]["text"].as_str().or(body["error"]["message"].as_str());
        return format!("The MCP server reports an error: {}", shorten(words.unwrap_or("it gives no words."), 500));
    }
    let url = shorten(&exchange.url, 200);
    format!("{} {url} got a {} {}.", exchange.method, exchange.status, exchange.reason)
}
