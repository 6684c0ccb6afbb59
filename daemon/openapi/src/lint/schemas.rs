//! Checks the keywords of schemas, and the examples that should fit them.

use echolot_proto::text::shorten;
use echolot_workspace::names::did_you_mean;
use serde_json::{Value, json};

use super::grammar::{FieldForm, ObjectKind};
use super::problems::LintProblems;
use super::rules::{EXAMPLE, PATTERN, UNKNOWN_KEY, WRONG_TYPE, WRONG_VALUE};
use crate::json::items;
use crate::model::examples_of;
use crate::schema::{TYPES, violations};
use crate::{MessageDirection, SchemaShape, Spec, SpecVersion};

/// The form of a keyword's value, if the grammar can describe it. The other keywords are for [`check_keyword`].
pub(super) fn keyword_form(keyword: &str, value: &Value) -> Option<FieldForm> {
    Some(match keyword {
        "additionalProperties" if value.is_boolean() => FieldForm::Anything,
        "items" if value.is_array() => FieldForm::List(ObjectKind::Schema),
        "items"
        | "additionalProperties"
        | "not"
        | "if"
        | "then"
        | "else"
        | "contains"
        | "propertyNames"
        | "unevaluatedItems"
        | "unevaluatedProperties" => FieldForm::One(ObjectKind::Schema),
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => FieldForm::List(ObjectKind::Schema),
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" => FieldForm::Named(ObjectKind::Schema),
        "required" => FieldForm::Texts,
        "title" | "description" | "format" | "pattern" => FieldForm::Text,
        "readOnly" | "writeOnly" | "uniqueItems" | "deprecated" => FieldForm::Flag,
        _ => return None,
    })
}

/// Checks a keyword that holds a type, a limit or an `enum`.
pub(super) fn check_keyword<'a>(
    version: SpecVersion,
    keyword: &str,
    value: &'a Value,
    problems: &mut LintProblems<'a>,
) {
    match keyword {
        "type" if version == SpecVersion::OpenApi31 && value.is_array() => {
            for name in items(value) {
                check_type_name(version, name, problems);
            }
        }
        "type" => check_type_name(version, value, problems),
        "nullable" if version == SpecVersion::OpenApi31 => {
            let remedy = "Add \"null\" to the list in `type`.";
            problems.report(UNKNOWN_KEY, value, "OpenAPI 3.1 has no `nullable`.", remedy);
        }
        _ => {
            if let Some(wanted) = missed_form(version, keyword, value) {
                problems.report(
                    WRONG_TYPE,
                    value,
                    format!("`{keyword}` has the wrong form."),
                    format!("Make it {wanted}."),
                );
            }
        }
    }
}

/// The form that a limit or an `enum` should have, in words, if `value` does not have it.
fn missed_form(version: SpecVersion, keyword: &str, value: &Value) -> Option<&'static str> {
    match keyword {
        "exclusiveMinimum" | "exclusiveMaximum" if version < SpecVersion::OpenApi31 => {
            (!value.is_boolean()).then_some("true or false")
        }
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" if !value.is_number() => {
            Some("a number")
        }
        "minLength" | "maxLength" | "minItems" | "maxItems" if !value.is_u64() => Some("a whole number of 0 or more"),
        "enum" if !value.is_array() => Some("a list"),
        _ => None,
    }
}

fn check_type_name<'a>(version: SpecVersion, name: &'a Value, problems: &mut LintProblems<'a>) {
    let known = match version {
        SpecVersion::Swagger2 if name == "file" => return,
        SpecVersion::Swagger2 | SpecVersion::OpenApi31 => &TYPES[..],
        // The last type is `null`, which OpenAPI 3.0 does not have.
        SpecVersion::OpenApi30 => &TYPES[..TYPES.len() - 1],
    };
    if !known.iter().any(|known| name == known) {
        let suggestion = name.as_str().and_then(|name| did_you_mean(name, known));
        let remedy = suggestion.unwrap_or_else(|| format!("Use one of: {}.", known.join(", ")));
        problems.report(WRONG_VALUE, name, format!("`type` cannot be {}.", shorten(&name.to_string(), 60)), remedy);
    }
}

pub(super) fn check_pattern<'a>(pattern: &'a Value, problems: &mut LintProblems<'a>) {
    if jsonschema::validator_for(&json!({"pattern": pattern})).is_err() {
        let remedy = "Write it as in JavaScript. Until then, no pattern is checked where this one applies.";
        problems.report(PATTERN, pattern, "This is not a regular expression.", remedy);
    }
}

/// Checks the examples and the default that a schema gives for itself.
pub(super) fn check_own_examples<'a>(spec: &Spec, schema: &'a Value, problems: &mut LintProblems<'a>) {
    let single = ["example", "default"].into_iter().filter_map(|key| schema.get(key));
    for value in single.chain(items(&schema["examples"])) {
        check_example(spec, schema, value, problems);
    }
}

/// Checks the examples that a body, a parameter or a header gives beside its schema.
pub(super) fn check_examples_beside<'a>(spec: &'a Spec, holder: &'a Value, problems: &mut LintProblems<'a>) {
    let schema = &holder["schema"];
    let is_structured = matches!(SchemaShape::of(spec, schema).kind(), Some("object" | "array"));
    for example in examples_of(spec, holder) {
        // A text may be the body as it goes over the wire, such as XML.
        let may_be_serialized = is_structured && example.value.is_string();
        if !may_be_serialized {
            check_example(spec, schema, example.value, problems);
        }
    }
}

fn check_example<'a>(spec: &Spec, schema: &Value, value: &'a Value, problems: &mut LintProblems<'a>) {
    let first_violation = |direction| violations(spec, schema, value, direction).ok()?.into_iter().next();
    // A component does not say which way it travels, so its example has to fit only one of the two.
    if let Some(violation) = first_violation(MessageDirection::Response)
        && first_violation(MessageDirection::Request).is_some()
    {
        let message = format!("This value does not fit its schema: {}.", violation.trim_start_matches("$: "));
        problems.report(EXAMPLE, value, message, "Correct the value, or the schema.");
    }
}
