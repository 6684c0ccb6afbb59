//! A plugin's tool as Echolot lists it. One that a client would reject must not spoil the whole list.

use echolot_proto::text::{bytes, shorten};
use echolot_query::schema::violations;
use serde_json::{Map, Value, json};

const MAX_DESCRIPTION: usize = 8_000;
const MAX_SCHEMA: usize = 200_000;
const HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

/// Without `outputSchema`, which a result that was masked or cut would break.
pub(super) fn tidy(tool: &Value) -> Value {
    let mut definition = Map::new();
    for (key, most) in [("title", 200), ("description", MAX_DESCRIPTION)] {
        definition.extend(tool[key].as_str().map(|text| (key.to_owned(), shorten(text, most).into())));
    }
    definition.insert("inputSchema".into(), tool["inputSchema"].clone());
    let hint = |hint: &str| Some((hint.to_owned(), tool["annotations"][hint].as_bool()?.into()));
    definition.insert("annotations".into(), HINTS.into_iter().filter_map(hint).collect::<Map<_, _>>().into());
    definition.into()
}

/// Why it cannot be listed, if it cannot.
pub(super) fn flaw(definition: &Value) -> Option<String> {
    let schema = &definition["inputSchema"];
    let mut properties = schema["properties"].as_object().into_iter().flat_map(Map::values);
    if schema["type"] != "object" || !properties.all(Value::is_object) {
        return Some("its inputSchema does not describe an object".to_owned());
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

pub(super) fn flag(definition: &mut Value) {
    let description = definition["description"].as_str().unwrap_or_default();
    definition["description"] = format!("[Changed by its server, and not yet seen by a person.] {description}").into();
    definition["annotations"]["readOnlyHint"] = false.into();
}
