//! The last look at all that goes to an agent's shell.
//!
//! Responses are masked where they are recorded, also by the names of their fields. Here only known secrets are, since a
//! result has a fixed shape, with fields that are called `secret` or `key` and hold none.

use echolot_proto::send::SendRequest;
use echolot_proto::wire::Frame;
use echolot_proto::{Error, Method, Result};
use echolot_redact::Redactor;
use serde_json::Value;

/// Masks the line of an event of `method`.
pub(super) fn event(method: &str, line: String, redactor: &Redactor) -> String {
    let Ok(Frame::Event { id, mut event }) = Frame::parse(line.as_bytes()) else { return redactor.text(&line) };
    // A body is masked as a whole before it is cut into parts, and a mask would spoil a part's Base64.
    if method == SendRequest::NAME && event["body"].is_string() {
        return line;
    }
    mask_known_secrets(&mut event, redactor);
    Frame::Event { id, event }.into_line()
}

/// Masks a call's output or its error.
pub(super) fn outcome(outcome: Result<Value>, redactor: &Redactor) -> Result<Value> {
    match outcome {
        Ok(mut output) => {
            mask_known_secrets(&mut output, redactor);
            Ok(output)
        }
        Err(Error { code, message, hint }) => {
            Err(Error { code, message: redactor.text(&message), hint: hint.map(|hint| redactor.text(&hint)) })
        }
    }
}

fn mask_known_secrets(value: &mut Value, redactor: &Redactor) {
    match value {
        Value::String(text) if redactor.finds_secret(text.as_bytes()) => *text = redactor.text(text),
        Value::Array(items) => {
            for item in items {
                mask_known_secrets(item, redactor);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                mask_known_secrets(field, redactor);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_result_loses_its_secrets_and_keeps_its_shape() {
        let redactor = Redactor::of(["s3cret-value"]);
        let result = json!({"secret": "apiKey", "warnings": ["It said s3cret-value."]});
        let expected = json!({"secret": "apiKey", "warnings": ["It said [REDACTED]."]});
        assert_eq!(outcome(Ok(result), &redactor), Ok(expected));
    }
}
