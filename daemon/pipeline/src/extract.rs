//! Takes a capture's value from a response.

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_query::{JsonPath, MatchWindow, text};
use echolot_workspace::model::{Capture, CaptureSource};
use serde_json::Value;

use crate::response::ResponseView;

const MAX_VALUE: usize = 64_000;

pub fn extract(capture: &Capture, answer: &ResponseView) -> Result<Option<String>> {
    let path = capture.path.as_deref().unwrap_or_default();
    let too_large =
        || Error::new(Code::Limit, format!("Its value is larger than the limit of {}.", bytes(MAX_VALUE as u64)));
    let value = match capture.from {
        CaptureSource::Status => Some(answer.status().to_string()),
        CaptureSource::Header => answer.header(path),
        CaptureSource::Cookie => answer.cookie_values().find(|(name, _)| *name == path).map(|(_, value)| value.into()),
        CaptureSource::Body if path.is_empty() => Some(text::page(&answer.body, 0, MAX_VALUE + 1)?.text),
        CaptureSource::Body => text::first_match(&answer.body, &text::regex(path)?)?,
        CaptureSource::Json => {
            let found =
                JsonPath::parse(path)?.select(&answer.body, MatchWindow { skip: 0, memory: 100 * MAX_VALUE })?;
            match found.kept.first() {
                Some(_) if found.last_is_partial && found.kept.len() == 1 => return Err(too_large()),
                None | Some(Value::Null) => None,
                Some(Value::String(text)) => Some(text.clone()),
                Some(other) => Some(other.to_string()),
            }
        }
    };
    if value.as_ref().is_some_and(|value| value.len() > MAX_VALUE) { Err(too_large()) } else { Ok(value) }
}
