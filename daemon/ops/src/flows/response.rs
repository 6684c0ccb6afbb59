//! An answer as a flow's value.

use std::io::Read;
use std::sync::Mutex;

use echolot_flow::MAX_VALUE;
use echolot_pipeline::{BodyView, Sent};
use echolot_proto::send::{Exchange, Pair};
use echolot_proto::text::{bytes, shorten};
use echolot_proto::{Code, Error, Result, lock};
use echolot_query::text::is_binary;
use echolot_redact::MASK;
use serde_json::{Map, Value, json};

use super::placeholders::SecretPlaceholders;
use crate::lane_loan::GO_ON_AFTER_FAILURE;

/// Whatever redaction would mask in it is sealed.
pub fn value(sent: &Sent, seals: &Mutex<SecretPlaceholders>) -> Result<Value> {
    let (raw, masked, issuer) = (&sent.raw, &sent.masked, &sent.issuer);
    let (text, mut headers) = (text_of(&masked.body)?, header_object(masked.headers()));
    let mut body = text.as_deref().map(parsed).unwrap_or_default();
    if text.is_some_and(|text| text.contains(MASK)) {
        let raw = text_of(&raw.body)?.as_deref().map(parsed).unwrap_or_default();
        lock(seals).seal_differences(&mut body, &raw, "body", Some(issuer));
    }
    lock(seals).seal_differences(&mut headers, &header_object(raw.headers()), "header", Some(issuer));
    Ok(json!({"status": raw.status(), "headers": headers, "body": body, "time": raw.time_ms, "url": sent.exchange.url}))
}

/// `None` for a binary body.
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

fn parsed(text: &str) -> Value {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_else(|_| text.into())
}

fn header_object(headers: &[Pair]) -> Value {
    let mut object = Map::new();
    for Pair { name, value } in headers {
        let joined = object.get(name).and_then(Value::as_str).map(|earlier| format!("{earlier}, {value}"));
        object.insert(name.clone(), joined.unwrap_or_else(|| value.clone()).into());
    }
    object.into()
}

/// What a tool means: its structured result, or else its text, read as JSON if it is that.
pub fn plugin_result(mut result: Value) -> Value {
    if let Some(structured) = result.get_mut("structuredContent") {
        return structured.take();
    }
    let texts = result["content"].as_array().map(|blocks| blocks.iter().map(|block| block["text"].as_str()));
    texts.and_then(Iterator::collect::<Option<Vec<_>>>).map(|texts| parsed(&texts.join("\n"))).unwrap_or(result)
}

/// An MCP call has no status.
pub fn note(Sent { exchange, raw, .. }: &Sent) -> Option<String> {
    raw.http().is_some().then(|| format!("{} {}", exchange.status, exchange.reason))
}

pub fn failure(exchange: &Exchange, response: &Value) -> Option<Error> {
    if exchange.passed() {
        return None;
    }
    let failed: Vec<_> =
        exchange.checks.iter().filter(|check| !check.passed).map(|it| format!("`{}`", it.name)).collect();
    let body = &response["body"];
    let message = match (exchange.mcp_error, body["content"][0]["text"].as_str().or(body["error"]["message"].as_str()))
    {
        _ if !failed.is_empty() => format!("It got a {}, and failed {}.", exchange.status, failed.join(", ")),
        (Some(_), said) => {
            format!("The MCP server reports an error: {}", shorten(said.unwrap_or("it gives no words."), 500))
        }
        (None, _) => format!(
            "{} {} got a {} {}.",
            exchange.method,
            shorten(&exchange.url, 200),
            exchange.status,
            exchange.reason
        ),
    };
    let recorded =
        exchange.handle.as_ref().map(|handle| format!("History has the response as {handle}. ")).unwrap_or_default();
    Some(Error::new(Code::Server, message).hint(format!("{recorded}{GO_ON_AFTER_FAILURE}")))
}
