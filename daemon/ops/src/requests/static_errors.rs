//! Finds what is wrong with a request without filling it in.

use echolot_pipeline::is_type;
use echolot_proto::Error;
use echolot_query::{JsonPath, text};
use echolot_request::origin_of;
use echolot_workspace::model::{Assertion, Capture, CaptureSource, Comparison, Kind, Request};
use serde_json::Value;

/// Something that is wrong with a request whatever its variables hold.
pub struct StaticError {
    /// The line in the request's file, if it is known.
    pub line: Option<usize>,
    pub error: Error,
}

/// Checks a request's assertions, its captures and its URL, in that order.
pub fn static_errors(request: &Request) -> Vec<StaticError> {
    let mut errors = Vec::new();
    for assertion in &request.assertions {
        if let Some(error) = assertion_error(assertion) {
            errors.push(StaticError { line: assertion.line, error });
        }
    }
    for capture in &request.captures {
        if let Some(error) = capture_error(capture) {
            errors.push(StaticError { line: capture.line, error });
        }
    }
    let has_fixed_url = !request.url.is_empty() && !request.url.contains("{{");
    if matches!(request.kind, Kind::Http | Kind::Graphql) && has_fixed_url && origin_of(&request.url).is_none() {
        let error =
            Error::usage("`url` is not an HTTP address.").hint("Start it with https://, http:// or a variable.");
        errors.push(StaticError { line: None, error });
    }
    errors
}

fn assertion_error(assertion: &Assertion) -> Option<Error> {
    if let Some(path) = &assertion.path
        && let Err(error) = JsonPath::parse(path)
    {
        return Some(error);
    }
    let expected = assertion.expected.as_deref().filter(|expected| !expected.contains("{{"))?;
    match assertion.check {
        Comparison::Matches => text::regex(expected).err(),
        Comparison::IsType => is_type(&Value::Null, expected).err(),
        _ => None,
    }
}

fn capture_error(capture: &Capture) -> Option<Error> {
    let path = capture.path.as_deref()?;
    match capture.from {
        CaptureSource::Json => JsonPath::parse(path).err(),
        CaptureSource::Body if !path.contains("{{") => text::regex(path).err(),
        _ => None,
    }
}
