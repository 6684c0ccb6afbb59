//! Words what the validator found, and leaves out what may be due to a mask alone.

use echolot_proto::text::{child_path, shorten};

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use serde_json::{Value, json};

use crate::json::{entries, items, unescape_token};

/// JSON Schema has no keyword for the rules that OpenAPI adds. A schema that nothing fits stands for each, and carries
/// the reason under this key.
const REASON: &str = "x-echolot-reason";

/// A schema that every value breaks, even a masked one.
pub(super) fn refusal(reason: &str) -> Value {
    json!({"not": {REASON: reason}})
}

/// The reason of the [`refusal`] that an error comes from, if it comes from one.
fn reason_of<'e>(error: &'e ValidationError) -> Option<&'e str> {
    let ValidationErrorKind::Not { schema } = error.kind() else { return None };
    schema.get(REASON)?.as_str()
}

pub(super) fn is_masked(value: &Value) -> bool {
    value.as_str().is_some_and(echolot_redact::holds_mask)
}

/// Whether an error may be due to a mask alone. What a mask stands for may well fit, and may fit only one alternative
/// where the mask fits two.
pub(super) fn is_about_mask(error: &ValidationError) -> bool {
    match error.kind() {
        ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } => {
            context.iter().any(|branch| branch.iter().all(is_about_mask))
        }
        ValidationErrorKind::OneOfMultipleValid { .. } => holds_mask(error.instance()),
        _ => reason_of(error).is_none() && is_masked(error.instance()),
    }
}

fn holds_mask(value: &Value) -> bool {
    is_masked(value) || items(value).iter().any(holds_mask) || entries(value).any(|(_, member)| holds_mask(member))
}

/// A JSON path and what is wrong there. The value stays out of it, since it may be large or a secret.
pub(super) fn describe(error: &ValidationError) -> String {
    let path = json_path(error.instance_path().as_str());
    if let Some(miss) = nearest_miss(error) {
        return format!("{path}: it fits none of the alternatives. The nearest fails at {}", describe(miss));
    }
    if matches!(error.kind(), ValidationErrorKind::OneOfMultipleValid { .. }) {
        return format!("{path}: it fits several alternatives of a `oneOf`, which allows only one");
    }
    let reason = reason_of(error).map_or_else(|| error.masked().to_string(), str::to_owned);
    format!("{path}: {}", shorten(&reason, 300))
}

/// A JSON Pointer as a JSON path, such as `$.items[0]`.
fn json_path(pointer: &str) -> String {
    let mut path = "$".to_owned();
    for token in pointer.split('/').skip(1) {
        path = match token.parse::<usize>() {
            Ok(index) => format!("{path}[{index}]"),
            Err(_) => child_path(&path, &unescape_token(token)),
        };
    }
    path
}

/// What is wrong for the alternative that has the value's type and the fewest complaints.
fn nearest_miss<'e>(error: &'e ValidationError) -> Option<&'e ValidationError<'static>> {
    let (ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context }) = error.kind() else {
        return None;
    };
    let is_other_type = |inner: &ValidationError| {
        matches!(inner.kind(), ValidationErrorKind::Type { .. }) && inner.instance_path() == error.instance_path()
    };
    let nearest = context.iter().min_by_key(|branch| (branch.iter().any(is_other_type), branch.len()))?;
    let miss = nearest.iter().find(|inner| !is_about_mask(inner))?;
    nearest_miss(miss).or(Some(miss))
}
