//! Describes the fields of a server's form to a person, and checks what they filled in.

use echolot_proto::inspect::call::Field;
use serde_json::{Map, Value};

use crate::arguments::{choices, typed_value};
use crate::{json, schema};

/// Describes each field of the form whose schema is `form`.
pub(super) fn fields(form: &Value) -> Vec<Field> {
    json::entries(&form["properties"]).map(|(name, property)| field(form, name, property)).collect()
}

/// Gives the filled-in `fields` their types and defaults. Fails with the ways in which they break the form's schema.
pub(super) fn fill(form: &Value, mut fields: Map<String, Value>) -> Result<Value, Vec<String>> {
    for (name, property) in json::entries(&form["properties"]) {
        let value = match fields.get(name) {
            Some(Value::String(text)) => typed_value(form, property, text),
            Some(value) => value.clone(),
            None => property["default"].clone(),
        };
        if !value.is_null() {
            fields.insert(name.clone(), value);
        }
    }
    let content = Value::from(fields);
    match schema::violations(form, &content) {
        Ok(violations) if !violations.is_empty() => Err(violations),
        // The server will judge a form whose own schema is unusable.
        _ => Ok(content),
    }
}

fn field(form: &Value, name: &str, property: &Value) -> Field {
    let choices = match property["type"].as_str() {
        Some("boolean") => vec!["true".to_owned(), "false".to_owned()],
        Some("array") => Vec::new(),
        _ => listed_values(form, property),
    };
    Field {
        name: name.to_owned(),
        description: property["description"].as_str().or(property["title"].as_str()).map(str::to_owned),
        expects: expected_input(form, property),
        choices,
        default: property.get("default").filter(|default| !default.is_null()).cloned(),
        required: json::items(&form["required"]).iter().any(|required| required == name),
    }
}

/// Returns the values that a field, or each item of it, is limited to.
fn listed_values(form: &Value, property: &Value) -> Vec<String> {
    let variants = schema::variants(form, property.get("items").unwrap_or(property));
    choices(&variants).map(json::plain_text).collect()
}

/// Words what a person should type into a field.
fn expected_input(form: &Value, property: &Value) -> String {
    let listed = listed_values(form, property).join(", ");
    match property["type"].as_str() {
        Some("array") => format!("any of {listed}, separated by commas"),
        _ if !listed.is_empty() => format!("one of {listed}"),
        Some("boolean") => "yes or no".to_owned(),
        Some("integer") => "a whole number".to_owned(),
        Some("number") => "a number".to_owned(),
        _ => property["format"].as_str().unwrap_or("text").to_owned(),
    }
}
