//! Schemas of all three dialects: what they describe, examples of it, and whether a value fits.

mod body;
mod discriminator;
mod example;
mod inline;
mod keywords;
mod scalar;
mod shape;
mod violation;

use std::collections::HashSet;

use jsonschema::Draft;
use serde_json::Value;

pub(crate) use keywords::TYPES;
pub use shape::Shape;
pub(crate) use shape::{MAX_EXAMPLE, MAX_PARTS};

use crate::Spec;
use inline::Inliner;
use violation::{describe, is_about_mask};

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
        // A parent and its child may well have the same rule.
        let mut seen = HashSet::new();
        let violations = errors.map(|error| describe(&error)).filter(|violation| seen.insert(violation.clone()));
        Ok((violations.take(MAX_VIOLATIONS).collect(), dangling))
    }

    /// `schema` as JSON Schema 2020-12 without references, cut off where it gets too large for a model to read.
    pub fn standalone(&self, schema: &Value, direction: Direction) -> Value {
        Inliner::for_reading(self, schema, direction)
    }
}
