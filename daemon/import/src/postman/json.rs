//! Lenient looks into an export: what is missing or of another type is empty.

use serde_json::Value;

use crate::plan::PlannedField;

/// The items of a list.
pub(super) fn list(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// A string as it is, null as an empty text, and any other value as its JSON.
pub(super) fn text(json: &Value) -> String {
    match json {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The [`text`] of a value, unless that is empty.
pub(super) fn non_empty_text(json: &Value) -> Option<String> {
    Some(text(json)).filter(|text| !text.is_empty())
}

/// The trimmed [`text`] of a value, or `default` if that is empty.
pub(super) fn text_or(json: &Value, default: &str) -> String {
    let text = text(json);
    let trimmed = text.trim();
    if trimmed.is_empty() { default.to_owned() } else { trimmed.to_owned() }
}

/// The member `key` of an object, or any other value itself. Postman writes many values in either way.
pub(super) fn member_or_whole<'a>(json: &'a Value, key: &str) -> &'a Value {
    if json.is_object() { &json[key] } else { json }
}

/// A text that is given whole, or as a list of its parts.
pub(super) fn joined(json: &Value, separator: &str) -> String {
    let Some(parts) = json.as_array() else { return text(json) };
    let texts: Vec<_> = parts.iter().map(|part| text(member_or_whole(part, "value"))).collect();
    texts.join(separator)
}

/// The objects in a list, each as a field.
pub(super) fn fields(json: &Value) -> Vec<PlannedField> {
    list(json).iter().filter(|entry| entry.is_object()).map(field).collect()
}

pub(super) fn field(entry: &Value) -> PlannedField {
    PlannedField { name: text(&entry["key"]), value: text(&entry["value"]), enabled: is_enabled(entry) }
}

/// Whether an entry is switched on. Collections say `disabled`, and environments say `enabled`.
pub(super) fn is_enabled(entry: &Value) -> bool {
    entry["disabled"] != true && entry["enabled"] != false
}
