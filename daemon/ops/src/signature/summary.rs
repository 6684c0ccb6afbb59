//! Words a schema in one line, which takes a model a fraction of the tokens of its JSON.

use echolot_proto::text::shorten;
use echolot_query::schema::own_types;
use serde_json::Value;

const MAX_LENGTH: usize = 700;
const MAX_DEPTH: usize = 4;
const MAX_CHOICES: usize = 6;

/// The properties of a tool's input schema. A long summary gives up depth before it gives up any of them.
pub fn summary_of(schema: &Value) -> String {
    let mut summaries = (1..=MAX_DEPTH).rev().map(|depth| of_properties(schema, depth));
    summaries
        .find(|summary| summary.len() <= MAX_LENGTH)
        .unwrap_or_else(|| shorten(&of_properties(schema, 1), MAX_LENGTH))
}

/// Each property with its type. A string is the usual case, and goes unsaid.
fn of_properties(schema: &Value, depth: usize) -> String {
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let mut properties = Vec::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let star = if required.iter().any(|required| required == name) { "*" } else { "" };
        properties.push(match of_type(property, depth).as_str() {
            "string" => format!("{name}{star}"),
            kind => format!("{name}{star}: {kind}"),
        });
    }
    properties.join(", ")
}

fn of_type(schema: &Value, depth: usize) -> String {
    let listed = |keyword: &str| schema[keyword].as_array().map_or(&[][..], Vec::as_slice);
    let choices = schema.get("const").map_or(listed("enum"), std::slice::from_ref);
    if (1..=MAX_CHOICES).contains(&choices.len()) {
        return joined(choices.iter().filter(|choice| !choice.is_null()).map(Value::to_string), "|").replace('"', "'");
    }
    if schema["properties"].is_object() {
        return if depth == 0 { "{…}".to_owned() } else { format!("{{{}}}", of_properties(schema, depth - 1)) };
    }
    for (keyword, separator) in [("anyOf", "|"), ("oneOf", "|"), ("allOf", " & ")] {
        if !listed(keyword).is_empty() {
            let branches = listed(keyword).iter().filter(|branch| branch["type"] != "null");
            return joined(branches.map(|branch| of_type(branch, depth)), separator);
        }
    }
    let mut types = own_types(schema);
    types.retain(|kind| *kind != "null");
    match types[..] {
        ["array"] => format!("[{}]", of_type(&schema["items"], depth)),
        [_] | [_, _] => types.join("|"),
        _ => "any".to_owned(),
    }
}

fn joined(texts: impl Iterator<Item = String>, separator: &str) -> String {
    let mut texts: Vec<_> = texts.collect();
    texts.dedup();
    texts.join(separator)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_summary_has_names_types_choices_and_what_is_required() {
        let body = json!({"type": "object", "required": ["title"], "properties": {
            "title": {"type": "string"},
            "labels": {"type": ["array", "null"], "items": {"anyOf": [{"type": "integer"}, {"type": "string"}]}},
        }});
        let schema = json!({"required": ["body"], "properties": {"state": {"enum": ["open", "all"]}, "body": body}});
        assert_eq!(summary_of(&schema), "state: 'open'|'all', body*: {title*, labels: [integer|string]}");
    }
}
