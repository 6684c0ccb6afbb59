//! A plugin's tool as Echolot lists it. One that a client would reject must not spoil the whole list.

use echolot_proto::text::{bytes, shorten};
use echolot_query::schema::violations;
use echolot_redact::Redactor;
use serde_json::{Map, Value, json};

use super::mending::mend_schema;

const MAX_TITLE: usize = 200;
const MAX_DESCRIPTION: usize = 8_000;
/// The most bytes of a tool's icons, and of its `_meta`.
const MAX_EXTRA_BYTES: usize = 50_000;
const MAX_SCHEMA_BYTES: usize = 200_000;
const MAX_SCHEMA_DEPTH: usize = 64;
/// The annotations that are passed on to agents.
pub(super) const HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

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
    if let Some(title) = tool["annotations"]["title"].as_str() {
        annotations.insert("title".into(), shorten(title, MAX_TITLE).into());
    }
    definition.insert("annotations".into(), annotations.into());

    let has_icons = tool["icons"].as_array().is_some_and(|icons| icons.iter().all(is_icon));
    for (key, is_well_formed) in [("icons", has_icons), ("_meta", tool["_meta"].is_object())] {
        if is_well_formed && tool[key].to_string().len() <= MAX_EXTRA_BYTES {
            definition.insert(key.into(), tool[key].clone());
        }
    }
    definition.into()
}

fn is_icon(icon: &Value) -> bool {
    let has_sizes = icon["sizes"].as_array().is_some_and(|sizes| sizes.iter().all(Value::is_string));
    icon["src"].is_string()
        && icon.get("mimeType").is_none_or(Value::is_string)
        && icon.get("theme").is_none_or(|theme| theme == "light" || theme == "dark")
        && (has_sizes || icon.get("sizes").is_none())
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
    definition["description"] = format!("[New or changed, and not yet seen by a person.] {description}").into();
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
