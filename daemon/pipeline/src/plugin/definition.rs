//! A plugin's tool as Echolot lists it. One that a client would reject must not spoil the whole list.

use echolot_proto::text::{bytes, shorten};
use echolot_query::schema::violations;
use echolot_redact::Redactor;
use serde_json::{Map, Value, json};

const MAX_TITLE: usize = 200;
const MAX_DESCRIPTION: usize = 8_000;
const MAX_SCHEMA_BYTES: usize = 200_000;
const MAX_SCHEMA_DEPTH: usize = 64;
/// The annotations that are passed on to agents.
const HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

/// The definition to list for a server's `tool`.
///
/// It has no `outputSchema`, which a result that was masked or cut would break.
pub fn tidy(tool: &Value) -> Value {
    let mut definition = Map::new();
    for (key, max_length) in [("title", MAX_TITLE), ("description", MAX_DESCRIPTION)] {
        if let Some(text) = tool[key].as_str() {
            definition.insert(key.to_owned(), shorten(text, max_length).into());
        }
    }
    definition.insert("inputSchema".into(), mend_schema(tool["inputSchema"].clone()));

    let mut annotations = Map::new();
    for hint in HINTS {
        if let Some(value) = tool["annotations"][hint].as_bool() {
            annotations.insert(hint.to_owned(), value.into());
        }
    }
    definition.insert("annotations".into(), annotations.into());
    definition.into()
}

/// Loosens an input schema where model providers would refuse a whole request over it.
///
/// They refuse a union at a schema's root, and an array without `items`. The plugin still checks its own arguments.
fn mend_schema(mut schema: Value) -> Value {
    if schema["type"] != "object" {
        return schema;
    }
    if let Some(root) = schema.as_object_mut() {
        flatten_unions(root);
        spell_out_open_properties(root);
    }
    add_missing_items(&mut schema);
    schema
}

/// Replaces each union in `root` with the properties of its branches.
fn flatten_unions(root: &mut Map<String, Value>) {
    for keyword in ["allOf", "anyOf", "oneOf"] {
        let Some(Value::Array(branches)) = root.shift_remove(keyword) else { continue };
        let branch_properties = branches.iter().filter_map(|branch| branch["properties"].as_object());
        for (name, property) in branch_properties.flatten() {
            if let Value::Object(properties) = root.entry("properties").or_insert_with(|| json!({})) {
                properties.entry(name).or_insert_with(|| property.clone());
            }
        }
    }
}

/// Writes each property whose schema is `true` as `{}`, which means the same.
fn spell_out_open_properties(root: &mut Map<String, Value>) {
    let Some(Value::Object(properties)) = root.get_mut("properties") else { return };
    for property in properties.values_mut() {
        if *property == true {
            *property = json!({});
        }
    }
}

fn add_missing_items(schema: &mut Value) {
    let mut unvisited = vec![schema];
    while let Some(value) = unvisited.pop() {
        match value {
            Value::Array(items) => unvisited.extend(items),
            Value::Object(keywords) => {
                if keywords.get("type").is_some_and(|kind| kind == "array") {
                    keywords.entry("items").or_insert_with(|| json!({}));
                }
                unvisited.extend(keywords.values_mut());
            }
            _ => {}
        }
    }
}

/// Why a tidied definition cannot be listed, or `None` if it can.
pub fn flaw(definition: &Value) -> Option<String> {
    let schema = &definition["inputSchema"];
    let no_properties = Map::new();
    let properties = schema["properties"].as_object().unwrap_or(&no_properties);
    if schema["type"] != "object" || !properties.values().all(Value::is_object) {
        return Some("its inputSchema does not describe an object".to_owned());
    }
    if let Some(name) = properties.keys().find(|name| !is_plain_name(name)) {
        return Some(format!("model providers refuse the name of its parameter `{}`", shorten(name, 70)));
    }
    if schema.to_string().len() > MAX_SCHEMA_BYTES || is_deeper_than(schema, MAX_SCHEMA_DEPTH) {
        let max_size = bytes(MAX_SCHEMA_BYTES as u64);
        return Some(format!("its inputSchema is larger than {max_size}, or nests more than {MAX_SCHEMA_DEPTH} deep"));
    }
    // Checking any value against the schema shows whether the schema itself is usable.
    let why = violations(schema, &json!({})).err()?;
    Some(format!("its inputSchema cannot be used, since {}", shorten(&why, 200)))
}

/// Whether model providers take `name` for a parameter.
fn is_plain_name(name: &str) -> bool {
    let is_allowed = |character: char| character.is_ascii_alphanumeric() || "_.-".contains(character);
    (1..=64).contains(&name.len()) && name.chars().all(is_allowed)
}

fn is_deeper_than(value: &Value, depth: usize) -> bool {
    let is_too_deep = |inner: &Value| depth == 0 || is_deeper_than(inner, depth - 1);
    match value {
        Value::Array(items) => items.iter().any(is_too_deep),
        Value::Object(fields) => fields.values().any(is_too_deep),
        _ => false,
    }
}

/// Tells agents that a tool is not as a person last saw it, and takes back its claim to only read.
pub fn mark_as_changed(definition: &mut Value) {
    let description = definition["description"].as_str().unwrap_or_default();
    definition["description"] = format!("[Changed by its server, and not yet seen by a person.] {description}").into();
    definition["annotations"]["readOnlyHint"] = false.into();
}

/// Masks the known secrets in tools' definitions, and nothing else.
///
/// In a definition, a field called `token` describes a parameter and holds no credential.
pub fn mask_definitions<'a>(values: impl IntoIterator<Item = &'a mut Value>, redactor: &Redactor) {
    let mut unvisited: Vec<_> = values.into_iter().collect();
    while let Some(value) = unvisited.pop() {
        match value {
            Value::String(text) if redactor.finds_secret(text.as_bytes()) => *text = redactor.text(text),
            Value::Array(items) => unvisited.extend(items),
            Value::Object(fields) => unvisited.extend(fields.values_mut()),
            _ => {}
        }
    }
}
