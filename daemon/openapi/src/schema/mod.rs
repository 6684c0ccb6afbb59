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
pub(crate) use shape::{MAX_EXAMPLE, MAX_PARTS};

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
        self.assess(schema, value, direction).map(|(violations, _)| violations)
    }

    /// Like that, and also returns a reference that leads nowhere, behind which nothing was checked.
    pub(crate) fn assess<'a>(
        &'a self,
        schema: &'a Value,
        value: &Value,
        direction: Direction,
    ) -> Result<(Vec<String>, Option<&'a str>), String> {
        let build = |with_patterns| {
            let (schema, dangling) = Inliner::for_value(self, schema, value, direction, with_patterns)?;
            let options = jsonschema::options().with_draft(Draft::Draft202012).should_validate_formats(true);
            options.build(&schema).map(|it| (it, dangling)).map_err(|error| format!("its schema is not valid: {error}"))
        };
        // Many specs have patterns in the syntax of Java or .NET. Lint reports them.
        let (validator, dangling) = build(true).or_else(|_| build(false))?;
        let errors = validator.iter_errors(value).filter(|error| !is_about_mask(error));
        Ok((errors.take(MAX_VIOLATIONS).map(|error| describe(&error)).collect(), dangling))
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
    match nearest_miss(error) {
        Some(miss) => format!("{path}: it fits none of the alternatives. The nearest fails at {}", describe(miss)),
        // Without the value, which may be large or a secret.
        None => format!("{path}: {}", shorten(&error.masked().to_string(), 300)),
    }
}

/// What is wrong for the alternative that has the value's type and the fewest complaints.
fn nearest_miss<'e>(error: &'e ValidationError) -> Option<&'e ValidationError<'static>> {
    let ValidationErrorKind::AnyOf { context } = error.kind() else { return None };
    let is_other_type = |it: &ValidationError| {
        matches!(it.kind(), ValidationErrorKind::Type { .. }) && it.instance_path() == error.instance_path()
    };
    let nearest = context.iter().min_by_key(|branch| (branch.iter().any(is_other_type), branch.len()))?;
    let miss = nearest.iter().find(|it| !is_about_mask(it))?;
    nearest_miss(miss).or(Some(miss))
}
