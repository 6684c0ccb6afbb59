//! Tells a part that is only written in another way from one that says something else.

use std::collections::BTreeMap;

use echolot_proto::text::literal_template;
use serde_json::{Value, json};

use super::digest::digest;

/// How [`literal_template`] writes a brace.
const BRACE: &str = "{{'{'}}";

/// Whether a template is plain text, as an import writes an example.
pub(super) fn is_literal(template: &str) -> bool {
    !template.replace(BRACE, "").contains("{{")
}

/// A part as an import would have written it.
pub(super) fn as_imported(part: &str, value: &Value) -> Value {
    if part == "method"
        && let Some(method) = value.as_str()
    {
        return method.trim().to_uppercase().into();
    }
    let Some(text) = json_text(part, value) else { return value.clone() };
    match parse(text) {
        Some(parsed) => with_text(value, literal_template(&format!("{parsed:#}"))),
        None => with_text(value, text.trim().to_owned()),
    }
}

/// A digest that all spellings of a part share.
pub(super) fn meaning(part: &str, value: &Value) -> String {
    json_meaning(part, value).unwrap_or_else(|| digest(&as_imported(part, value)))
}

/// The [`meaning`] of a body of plain JSON, whose keys may come in any order. Any other part gives `None`.
pub(super) fn json_meaning(part: &str, value: &Value) -> Option<String> {
    let parsed = parse(json_text(part, value)?)?;
    Some(digest(&with_text(value, canonical(parsed).to_string())))
}

/// The template of a part that is a JSON body.
fn json_text<'a>(part: &str, value: &'a Value) -> Option<&'a str> {
    let is_json_body = part == "body" && value["syntax"] == "json";
    if is_json_body { value["text"].as_str() } else { None }
}

fn with_text(body: &Value, text: String) -> Value {
    let mut keys = body.as_object().cloned().unwrap_or_default();
    keys.insert("text".into(), text.into());
    keys.into()
}

/// The JSON in a template that has no variable.
fn parse(template: &str) -> Option<Value> {
    if !is_literal(template) {
        return None;
    }
    serde_json::from_str(&template.replace(BRACE, "{")).ok()
}

/// A value with sorted keys and with `1.0` as `1`, since formatters make such changes.
fn canonical(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(canonical).collect(),
        Value::Object(keys) => {
            let sorted: BTreeMap<_, _> = keys.into_iter().map(|(key, value)| (key, canonical(value))).collect();
            json!(sorted)
        }
        // A long integer would lose digits as a float.
        Value::Number(number) if number.as_i128().is_none() => {
            let plain = number.as_f64().and_then(|float| float.to_string().parse().ok());
            Value::Number(plain.unwrap_or(number))
        }
        other => other,
    }
}
