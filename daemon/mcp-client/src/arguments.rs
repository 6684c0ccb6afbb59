//! Gives an argument that was typed as text the type that its schema asks for, and finds a parameter by its name.

use serde_json::Value;

use crate::json;
use crate::schema::{own_types, variants};

/// Converts `text` to a type that `schema` allows. Text that fits no type stays text, and the check that follows says
/// why it does not fit.
pub(crate) fn typed_value(root: &Value, schema: &Value, text: &str) -> Value {
    let variants = variants(root, schema);
    let allows = |kind: &str| variants.iter().any(|schema| own_types(schema).contains(&kind));
    let parsed = serde_json::from_str::<Value>(text).ok();
    // Where text is allowed it wins, so that a postcode or an id keeps its form.
    if allows("string") || choices(&variants).any(|choice| choice == text) {
        return text.into();
    }
    match (parsed, text.trim().to_ascii_lowercase().as_str()) {
        (_, "true" | "yes" | "y") if allows("boolean") => true.into(),
        (_, "false" | "no" | "n") if allows("boolean") => false.into(),
        (Some(value), _) if choices(&variants).any(|choice| *choice == value) => value,
        (Some(value @ Value::Number(_)), _) if allows("number") || allows("integer") => value,
        (Some(value @ Value::Object(_)), _) if allows("object") => value,
        (Some(value @ Value::Array(_)), _) if allows("array") => value,
        (Some(Value::Null), _) if allows("null") => Value::Null,
        (_, plain) if allows("array") && !plain.starts_with(['[', '{']) => {
            let items = variants.iter().find_map(|schema| schema.get("items")).unwrap_or(&Value::Null);
            typed_list(root, items, text)
        }
        _ => text.into(),
    }
}

/// Reads `text` as a list with commas, whose items have the schema `items`.
fn typed_list(root: &Value, items: &Value, text: &str) -> Value {
    // An array of arrays has to be written as JSON. That also ends a schema that refers to itself.
    let is_nested = variants(root, items).iter().any(|schema| own_types(schema).contains(&"array"));
    if is_nested {
        return text.into();
    }
    let parts = text.split(',').map(str::trim).filter(|part| !part.is_empty());
    parts.map(|part| typed_value(root, items, part)).collect()
}

/// Yields the values that `enum` and `const` name.
pub(crate) fn choices<'a>(variants: &[&'a Value]) -> impl Iterator<Item = &'a Value> {
    variants.iter().flat_map(|schema| json::items(&schema["enum"]).iter().chain(schema.get("const")))
}

/// Returns the schema of one parameter, wherever the tool's schema keeps its `properties`.
pub(crate) fn parameter<'a>(root: &'a Value, name: &str) -> Option<&'a Value> {
    variants(root, root).into_iter().find_map(|schema| schema["properties"].get(name))
}

/// Returns a sentence that offers the name most like `wanted`, if any is close.
pub(crate) fn suggestion<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
    let likeness = |name: &str| strsim::jaro_winkler(&wanted.to_lowercase(), &name.to_lowercase());
    let scored = names.filter(|name| name.len() < 200).map(|name| (likeness(name), name));
    let (score, name) = scored.max_by(|(one, _), (other, _)| one.total_cmp(other))?;
    (score > 0.8).then(|| format!("Did you mean `{name}`?"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn text_gets_the_type_of_its_schema() {
        let root = json!({"$defs": {"count": {"type": "integer"}, "tree": {"type": "array", "items": {"$ref": "#/$defs/tree"}}}});
        let cases = [
            (json!({"type": "string"}), "007", json!("007")),
            (json!({"type": ["string", "null"]}), "null", json!("null")),
            (
                json!({"type": "integer"}),
                "12345678901234567890123",
                serde_json::from_str("12345678901234567890123").unwrap(),
            ),
            (json!({"type": "integer"}), "many", json!("many")),
            (json!({"type": "boolean"}), "Yes", json!(true)),
            (json!({"anyOf": [{"$ref": "#/$defs/count"}, {"type": "null"}]}), "3", json!(3)),
            (json!({"enum": [1, "2"]}), "1", json!(1)),
            (json!({"enum": [1, "2"]}), "2", json!("2")),
            (json!({"type": "array", "items": {"type": "number"}}), "1, 2.5", json!([1, 2.5])),
            (json!({"type": "array"}), r#"["a,b"]"#, json!(["a,b"])),
            (json!({"$ref": "#/$defs/tree"}), "a", json!("a")),
            (json!({"type": "object"}), r#"{"a":1}"#, json!({"a": 1})),
            (json!({}), "1", json!("1")),
        ];
        for (schema, text, expected) in cases {
            assert_eq!(typed_value(&root, &schema, text), expected, "{schema} {text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn text_for_a_string_is_never_changed(text in "[0-9a-z\"\\[\\]{}, .-]{0,8}") {
            let schema = json!({"type": ["integer", "array", "string"]});
            prop_assert_eq!(typed_value(&schema, &schema, &text), Value::from(text));
        }
    }
}
