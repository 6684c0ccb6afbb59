//! Takes a request's captures from its unmasked response, and finds out which of them are secrets.

use std::sync::Arc;

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_query::{JsonPath, MatchWindow, text};
use echolot_redact::{ResponseMasking, ResponseRules};
use echolot_request::{Captured, PreparedRequest, Scope};
use echolot_workspace::model::{Capture, CaptureSource};
use serde_json::Value;

use super::masking::exchange_redactor;
use crate::response::ResponseView;

const MAX_VALUE_BYTES: usize = 64_000;

/// The values of `captures` in `raw`. One that finds no value adds a warning.
pub fn take_captures(
    scope: &Scope,
    request: &PreparedRequest,
    captures: &[Capture],
    raw: &ResponseView,
    rules: &Arc<ResponseRules>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Captured>> {
    let mut successful = Vec::new();
    let mut values = Vec::new();
    for capture in captures {
        match extract(capture, raw) {
            Ok(Some(text)) => {
                successful.push(capture);
                values.push(scope.captured(capture, Some(text), Some(rules.origin.clone())));
            }
            Ok(None) => {
                warnings.push(format!("`{}` was not captured: the response has no such value.", capture.variable));
            }
            Err(cause) => warnings.push(format!("`{}` was not captured. {}", capture.variable, cause.message)),
        }
    }

    // Whatever masking would change is a secret too, under any name and by any path.
    let redactor =
        exchange_redactor(scope, request, raw, &values)?.for_response(ResponseMasking::new(rules.clone(), None));
    let masked = raw.redacted(&redactor);
    for (capture, captured) in successful.into_iter().zip(&mut values) {
        if !captured.secret {
            let masked_text = extract(capture, &masked).ok().flatten();
            captured.secret = masked_text != captured.text;
        }
    }
    Ok(values)
}

/// The text that `capture` points to, or `None` if the response has no such value.
fn extract(capture: &Capture, response: &ResponseView) -> Result<Option<String>> {
    let path = capture.path.as_deref().unwrap_or_default();
    let value = match capture.from {
        CaptureSource::Status => Some(response.status().to_string()),
        CaptureSource::Header => response.header(path),
        CaptureSource::Cookie => {
            response.cookie_values().find(|(name, _)| *name == path).map(|(_, value)| value.into())
        }
        CaptureSource::Body if path.is_empty() => Some(text::page(&response.body, 0, MAX_VALUE_BYTES + 1)?.text),
        CaptureSource::Body => text::first_match(&response.body, &text::regex(path)?)?,
        CaptureSource::Json => first_json_match(path, response)?,
    };
    if value.as_ref().is_some_and(|value| value.len() > MAX_VALUE_BYTES) {
        return Err(too_large());
    }
    Ok(value)
}

fn first_json_match(path: &str, response: &ResponseView) -> Result<Option<String>> {
    let window = MatchWindow { skip: 0, memory: 100 * MAX_VALUE_BYTES };
    let matches = JsonPath::parse(path)?.select(&response.body, window)?;
    if matches.last_is_partial && matches.kept.len() == 1 {
        return Err(too_large());
    }
    Ok(match matches.kept.first() {
        None | Some(Value::Null) => None,
        Some(Value::String(text)) => Some(text.clone()),
        Some(other) => Some(other.to_string()),
    })
}

fn too_large() -> Error {
    Error::new(Code::Limit, format!("Its value is larger than the limit of {}.", bytes(MAX_VALUE_BYTES as u64)))
}
