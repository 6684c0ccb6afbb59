//! Checks values against a JSON Schema, for `jsonSchema`, `tv4` and `ajv`.

use echolot_proto::{Code, Error, Result};
use jsonschema::Draft;
use serde_json::{Value, json};

const MAX_VIOLATIONS: usize = 10;

/// Returns a list of where `value` breaks `schema`. As in Postman, a schema that names no draft is draft 7, and formats
/// are checked. No message quotes the value.
pub(crate) fn violations(schema: &Value, value: &Value) -> Result<Value> {
    // The sandbox's limits on time and memory do not reach this far.
    echolot_query::schema::ensure_bounded(schema, value)
        .map_err(|why| Error::new(Code::Limit, format!("The schema cannot be used: {why}")))?;
    let options = jsonschema::options().should_validate_formats(true);
    let options = if schema.get("$schema").is_some() { options } else { options.with_draft(Draft::Draft7) };
    let validator = options.build(schema).map_err(|cause| Error::usage(format!("The schema is not valid: {cause}")))?;
    let mut violations = Vec::new();
    for error in validator.iter_errors(value).take(MAX_VIOLATIONS) {
        violations.push(json!({"path": error.instance_path().to_string(), "message": error.masked().to_string()}));
    }
    Ok(violations.into())
}
