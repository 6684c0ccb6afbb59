//! Schemas of all three dialects: what they describe, examples of it, and whether a value fits.

mod body;
mod example;
mod inline;
mod keywords;
mod scalar;
mod shape;

use echolot_proto::text::{child_path, shorten};
use echolot_redact::MASK;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, ValidationError};
use serde_json::Value;

pub(crate) use keywords::TYPES;
pub use shape::Shape;

use crate::Spec;
use inline::Inliner;

const MAX_VIOLATIONS: usize = 10;

/// A property that is `readOnly` belongs in no request, and one that is `writeOnly` in no response.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Request,
    Response,
}

impl Spec {
    /// Where `value` breaks `schema`, as sentences with a JSON path. Fails with the reason if it cannot be checked.
    pub fn violations(&self, schema: &Value, value: &Value, direction: Direction) -> Result<Vec<String>, String> {
        let build = |with_patterns| {
            let schema = Inliner::for_value(self, schema, value, direction, with_patterns)?;
            let options = jsonschema::options().with_draft(Draft::Draft202012).should_validate_formats(true);
            options.build(&schema).map_err(|error| format!("its schema is not valid: {error}"))
        };
        // Many specs have patterns in the syntax of Java or .NET. Lint reports them.
        let validator = build(true).or_else(|_| build(false))?;
        Ok(validator
            .iter_errors(value)
            .filter(|error| !is_about_mask(error))
            .take(MAX_VIOLATIONS)
            .map(|error| describe(&error))
            .collect())
    }

    /// `schema` as JSON Schema 2020-12 without references, cut off where it gets too large for a model to read.
    pub fn standalone(&self, schema: &Value, direction: Direction) -> Value {
        Inliner::for_reading(self, schema, direction)
    }
}

/// What a mask stands for may well fit.
fn is_about_mask(error: &ValidationError) -> bool {
    match error.kind() {
        ValidationErrorKind::AnyOf { context } => context.iter().any(|branch| branch.iter().all(is_about_mask)),
        _ => error.instance().as_str().is_some_and(|text| text.contains(MASK)),
    }
}

fn describe(error: &ValidationError) -> String {
    let step = |path: String, token: &str| match token.parse::<usize>() {
        Ok(index) => format!("{path}[{index}]"),
        Err(_) => child_path(&path, &token.replace("~1", "/").replace("~0", "~")),
    };
    let path = error.instance_path().as_str().split('/').skip(1).fold("$".to_owned(), step);
    // Without the value, which may be large or a secret.
    format!("{path}: {}", shorten(&error.masked().to_string(), 300))
}
