//! Spells out what a valid schema may leave unsaid and a model's provider wants said. No valid value is lost by it.

use echolot_proto::text::is_invisible;
use echolot_query::schema::own_types;
use serde_json::{Map, Value, json};

const UNIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
const ALL_TYPES: [&str; 6] = ["object", "array", "string", "number", "boolean", "null"];

/// Mends the schema of one property, and all schemas inside it.
pub fn mend_property(schema: &mut Value) {
    if *schema == true {
        *schema = json!({});
    }
    let Some(keywords) = schema.as_object_mut() else { return };
    let mut typing_keywords = ["type", "enum", "const", "$ref"].iter().chain(&UNIONS);
    if !typing_keywords.any(|keyword| keywords.contains_key(*keyword)) {
        keywords.insert("type".into(), json!(ALL_TYPES));
    }
    mend(schema);
}

fn mend(schema: &mut Value) {
    let is_list = own_types(schema).contains(&"array");
    let is_narrower_than_a_branch = excludes_a_branch(schema);
    let Some(keywords) = schema.as_object_mut() else { return };
    if is_narrower_than_a_branch {
        keywords.shift_remove("type");
    } else if is_list {
        keywords.entry("items").or_insert(json!({}));
    }
    declare_required(keywords);
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("description", Value::String(text)) => remove_invisible(text),
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(mend_property),
            ("patternProperties", Value::Object(properties)) => properties.values_mut().for_each(mend),
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(schemas)) => schemas.iter_mut().for_each(mend),
            ("items" | "additionalProperties" | "contains", inner) => mend(inner),
            _ => {}
        }
    }
}

/// Whether a schema's `type` leaves out one of its own branches. An import writes the type of a union's first there.
fn excludes_a_branch(schema: &Value) -> bool {
    let own = own_types(schema);
    let is_allowed =
        |kind: &str| kind == "null" || own.contains(&kind) || (kind == "integer" && own.contains(&"number"));
    let branches = ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
    !own.is_empty() && !branches.flat_map(own_types).all(is_allowed)
}

/// Declares the properties that an object only requires, such as those that the schema around a branch describes.
fn declare_required(keywords: &mut Map<String, Value>) {
    let describes_others = keywords.get("additionalProperties").is_some_and(Value::is_object);
    if describes_others || UNIONS.iter().any(|keyword| keywords.contains_key(*keyword)) {
        return;
    }
    let Some(Value::Array(required)) = keywords.get("required").cloned() else { return };
    if let Value::Object(properties) = keywords.entry("properties").or_insert(json!({})) {
        for name in required.iter().filter_map(Value::as_str) {
            properties.entry(name).or_insert(json!({}));
        }
    }
}

/// Takes out the characters that a model reads and a person cannot see.
pub fn remove_invisible(text: &mut String) {
    text.retain(|c| !is_invisible(c) && (!c.is_control() || c.is_ascii_whitespace()));
}
