//! A plugin's tool as Echolot lists it. One that a client would reject must not spoil the whole list.

use echolot_proto::text::{bytes, shorten};
use echolot_query::schema::violations;
use echolot_redact::Redactor;
use serde_json::{Map, Value, json};

const MAX_DESCRIPTION: usize = 8_000;
const MAX_SCHEMA: usize = 200_000;
const HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

/// Without `outputSchema`, which a result that was masked or cut would break.
pub fn tidy(tool: &Value) -> Value {
    let mut definition = Map::new();
    for (key, most) in [("title", 200), ("description", MAX_DESCRIPTION)] {
        definition.extend(tool[key].as_str().map(|text| (key.to_owned(), shorten(text, most).into())));
    }
    definition.insert("inputSchema".into(), mended(tool["inputSchema"].clone()));
    let hint = |hint: &str| Some((hint.to_owned(), tool["annotations"][hint].as_bool()?.into()));
    definition.insert("annotations".into(), HINTS.into_iter().filter_map(hint).collect::<Map<_, _>>().into());
    definition.into()
}

/// Model providers refuse a whole request over a union at a schema's root, or an array without `items`. The plugin
/// still checks its own arguments.
fn mended(mut schema: Value) -> Value {
    let Some(root) = schema.as_object_mut().filter(|root| root.get("type").is_some_and(|it| it == "object")) else {
        return schema;
    };
    for keyword in ["allOf", "anyOf", "oneOf"] {
        let branches = root.shift_remove(keyword).unwrap_or_default();
        let of_branches =
            branches.as_array().into_iter().flatten().filter_map(|branch| branch["properties"].as_object());
        for (name, property) in of_branches.flatten() {
            let properties = root.entry("properties").or_insert_with(|| json!({})).as_object_mut();
            properties.into_iter().for_each(|all| _ = all.entry(name).or_insert_with(|| property.clone()));
        }
    }
    let properties = root.get_mut("properties").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut);
    properties.filter(|property| **property == true).for_each(|property| *property = json!({}));
    let mut open = vec![&mut schema];
    while let Some(value) = open.pop() {
        match value {
            Value::Array(items) => open.extend(items),
            Value::Object(keywords) => {
                if keywords.get("type").is_some_and(|kind| kind == "array") {
                    keywords.entry("items").or_insert_with(|| json!({}));
                }
                open.extend(keywords.values_mut());
            }
            _ => {}
        }
    }
    schema
}

/// Why it cannot be listed, if it cannot.
pub fn flaw(definition: &Value) -> Option<String> {
    let schema = &definition["inputSchema"];
    let mut properties = schema["properties"].as_object().into_iter().flat_map(Map::values);
    if schema["type"] != "object" || !properties.all(Value::is_object) {
        return Some("its inputSchema does not describe an object".to_owned());
    }
    let is_plain = |name: &String| {
        (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    };
    if let Some(name) = schema["properties"].as_object().into_iter().flat_map(Map::keys).find(|name| !is_plain(name)) {
        return Some(format!("model providers refuse the name of its parameter `{}`", shorten(name, 70)));
    }
    if schema.to_string().len() > MAX_SCHEMA || is_deeper_than(schema, 64) {
        return Some(format!(
            "its inputSchema is larger than {}, or nests more than 64 deep",
            bytes(MAX_SCHEMA as u64)
        ));
    }
    violations(schema, &json!({}))
        .err()
        .map(|why| format!("its inputSchema cannot be used, since {}", shorten(&why, 200)))
}

fn is_deeper_than(value: &Value, depth: usize) -> bool {
    let mut inner = value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Map::values));
    inner.any(|inner| depth == 0 || is_deeper_than(inner, depth - 1))
}

pub fn flag(definition: &mut Value) {
    let description = definition["description"].as_str().unwrap_or_default();
    definition["description"] = format!("[Changed by its server, and not yet seen by a person.] {description}").into();
    definition["annotations"]["readOnlyHint"] = false.into();
}

/// Masks known secrets only. In a definition, a field called `token` describes a parameter and holds no credential.
pub fn mask_definitions<'a>(values: impl IntoIterator<Item = &'a mut Value>, redactor: &Redactor) {
    let mut open: Vec<_> = values.into_iter().collect();
    while let Some(value) = open.pop() {
        match value {
            Value::String(text) if redactor.finds_secret(text.as_bytes()) => *text = redactor.text(text),
            Value::Array(items) => open.extend(items),
            Value::Object(fields) => open.extend(fields.values_mut()),
            _ => {}
        }
    }
}
