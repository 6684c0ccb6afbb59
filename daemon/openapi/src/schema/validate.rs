//! Checks a value against a schema of the spec.

use std::collections::HashSet;

use jsonschema::{Draft, Validator};
use serde_json::Value;

use super::inline::{PatternChecks, schema_for_value};
use super::violation::{describe, is_about_mask};
use crate::{MessageDirection, Spec};

const MAX_VIOLATIONS: usize = 10;

/// The result of checking one value.
pub(crate) struct SchemaValidation<'a> {
    /// Where the value breaks the schema, as sentences with a JSON path.
    pub violations: Vec<String>,
    /// A reference that the value reaches and that leads nowhere. Nothing behind it was checked.
    pub dangling_reference: Option<&'a str>,
}

/// Checks `value` against `schema`. Fails with the reason if it cannot be checked.
pub(crate) fn validate<'a>(
    spec: &'a Spec,
    schema: &'a Value,
    value: &Value,
    direction: MessageDirection,
) -> Result<SchemaValidation<'a>, String> {
    let attempt = |patterns| -> Result<_, String> {
        let inlined = schema_for_value(spec, schema, value, direction, patterns)?;
        let validator = compile(&inlined.schema)?;
        let violations = first_violations(&validator, value);
        Ok(SchemaValidation { violations, dangling_reference: inlined.dangling_reference })
    };
    // Many specs have patterns in the syntax of Java or .NET. Lint reports them.
    attempt(PatternChecks::On).or_else(|_| attempt(PatternChecks::Off))
}

/// Like [`validate`], for a caller to whom any value fits behind a reference that leads nowhere.
pub(crate) fn violations(
    spec: &Spec,
    schema: &Value,
    value: &Value,
    direction: MessageDirection,
) -> Result<Vec<String>, String> {
    validate(spec, schema, value, direction).map(|validation| validation.violations)
}

fn compile(schema: &Value) -> Result<Validator, String> {
    let options = jsonschema::options().with_draft(Draft::Draft202012).should_validate_formats(true);
    options.build(schema).map_err(|error| format!("its schema is not valid: {error}"))
}

fn first_violations(validator: &Validator, value: &Value) -> Vec<String> {
    let errors = validator.iter_errors(value).filter(|error| !is_about_mask(error));
    // A parent and its child may well have the same rule.
    let mut seen = HashSet::new();
    let distinct = errors.map(|error| describe(&error)).filter(|violation| seen.insert(violation.clone()));
    distinct.take(MAX_VIOLATIONS).collect()
}
