//! Checks values against a server's JSON Schemas, within bounds: both may come from a stranger.

use std::cell::OnceCell;
use std::collections::HashMap;

use echolot_proto::text::{child_path, shorten};
use serde_json::Value;

const MAX_VIOLATIONS: usize = 10;
const MAX_STEPS: usize = 2_000_000;
const MAX_DEPTH: usize = 200;

/// Where `value` breaks `schema`, as sentences with a JSON path. Fails with the reason when it cannot be checked.
pub fn violations(schema: &Value, value: &Value) -> Result<Vec<String>, String> {
    ensure_bounded(schema, value)?;
    let validator =
        jsonschema::validator_for(schema).map_err(|error| format!("it is no valid JSON Schema: {error}"))?;
    let describe = |error: jsonschema::ValidationError| {
        let pointer = error.instance_path().to_string();
        let keys = pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
        let path = keys.fold("$".to_owned(), |path, key| match key.parse::<usize>() {
            Ok(index) => format!("{path}[{index}]"),
            Err(_) => child_path(&path, &key),
        });
        // The value stays out of the sentence: it may be large, or a secret.
        format!("{path}: {}", shorten(&error.masked().to_string(), 300))
    };
    Ok(validator.iter_errors(value).take(MAX_VIOLATIONS).map(describe).collect())
}

/// Whoever builds a validator asks this first. Fails with the reason.
pub fn ensure_bounded(schema: &Value, value: &Value) -> Result<(), String> {
    Effort { root: schema, named: &OnceCell::new(), steps: 0 }.measure(schema, value, 0)
}

/// Walks every pair of subschema and value that a validator might visit. A few `$ref`s can make that exponential.
struct Effort<'a> {
    root: &'a Value,
    named: &'a OnceCell<HashMap<&'a str, &'a Value>>,
    steps: usize,
}

impl Effort<'_> {
    fn measure(&mut self, schema: &Value, value: &Value, depth: usize) -> Result<(), String> {
        self.steps += 1;
        if self.steps > MAX_STEPS || depth > MAX_DEPTH {
            return Err("checking against it would take too long".to_owned());
        }
        let (root, named) = (self.root, self.named);
        let mut visit = |schema, value| self.measure(schema, value, depth + 1);
        for (keyword, inner) in schema.as_object().into_iter().flatten() {
            match keyword.as_str() {
                "$ref" | "$dynamicRef" | "$recursiveRef" => {
                    let by_name = || named_referent(named.get_or_init(|| names_in(root)), inner.as_str()?);
                    let target = referent(root, inner).or_else(by_name);
                    visit(target.ok_or_else(|| format!("its reference {inner} cannot be followed"))?, value)?;
                }
                "allOf" | "anyOf" | "oneOf" | "dependentSchemas" | "dependencies" => {
                    children(inner).try_for_each(|schema| visit(schema, value))?;
                }
                "not" | "if" | "then" | "else" => visit(inner, value)?,
                "properties" => {
                    for (name, schema) in inner.as_object().into_iter().flatten() {
                        value.get(name).map_or(Ok(()), |value| visit(schema, value))?;
                    }
                }
                "prefixItems" | "items" if inner.is_array() => {
                    children(inner).zip(children(value)).try_for_each(|(schema, value)| visit(schema, value))?;
                }
                "patternProperties" => {
                    children(inner)
                        .try_for_each(|schema| children(value).try_for_each(|value| visit(schema, value)))?;
                }
                "items"
                | "additionalItems"
                | "contains"
                | "additionalProperties"
                | "propertyNames"
                | "unevaluatedItems"
                | "unevaluatedProperties" => children(value).try_for_each(|value| visit(inner, value))?,
                _ => {}
            }
        }
        Ok(())
    }
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|fields| fields.values()))
}

/// The parts that have an id or an anchor, by its last segment.
fn names_in(root: &Value) -> HashMap<&str, &Value> {
    let (mut named, mut open) = (HashMap::new(), vec![root]);
    while let Some(schema) = open.pop() {
        let names = ["$id", "id", "$anchor", "$dynamicAnchor"].iter().filter_map(|key| schema[key].as_str());
        named.extend(names.map(|name| (last_segment(name), schema)));
        open.extend(children(schema));
    }
    named
}

fn named_referent<'a>(named: &HashMap<&str, &'a Value>, reference: &str) -> Option<&'a Value> {
    match reference.find("#/") {
        Some(at) => referent(named.get(last_segment(&reference[..at]))?, &reference[at..].into()),
        None => named.get(last_segment(reference)).copied(),
    }
}

fn last_segment(name: &str) -> &str {
    name.trim_end_matches('#').rsplit(['/', '#']).next().unwrap_or(name)
}

/// What a `$ref` within the same schema points at.
pub fn referent<'a>(root: &'a Value, reference: &Value) -> Option<&'a Value> {
    root.pointer(&percent_encoding::percent_decode_str(reference.as_str()?.strip_prefix('#')?).decode_utf8_lossy())
}

/// `schema` and what it stands for through `$ref`, `anyOf`, `oneOf` and `allOf`.
pub fn variants<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let mut found = vec![schema];
    for index in 0..64 {
        let Some(&schema) = found.get(index) else { break };
        found.extend(referent(root, &schema["$ref"]));
        found.extend(["anyOf", "oneOf", "allOf"].iter().flat_map(|keyword| children(&schema[keyword]).take(64)));
    }
    found
}

/// The names under a schema's own `type`.
pub fn own_types(schema: &Value) -> Vec<&str> {
    let kind = &schema["type"];
    kind.as_str().into_iter().chain(children(kind).filter_map(Value::as_str)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_violation_has_its_path_and_not_its_value() {
        let schema = json!({"properties": {"list": {"items": {"$ref": "#/$defs/n%5B%5D"}}}, "$defs": {"n[]": {"type": "integer"}}});
        let found = violations(&schema, &json!({"list": [1, "hunter2"]})).unwrap();
        assert_eq!(found, ["$.list[1]: value is not of type \"integer\""]);
    }

    #[test]
    fn references_by_id_and_by_anchor_are_followed() {
        let parts = json!({
            "a": {"$anchor": "whole", "type": "integer"},
            "b": {"$id": "part.json", "type": "integer", "$defs": {"inner": {"type": "integer"}}},
            "c": {"$anchor": "endless", "$ref": "#endless"},
        });
        let with = |reference| json!({"$id": "https://example.com/all.json", "$ref": reference, "$defs": parts});
        for reference in ["#whole", "part.json", "https://example.com/part.json#", "part.json#/$defs/inner"] {
            assert_eq!(violations(&with(reference), &json!("text")).unwrap().len(), 1, "{reference}");
        }
        assert!(violations(&with("#endless"), &json!(1)).unwrap_err().contains("too long"));
    }

    #[test]
    fn schemas_that_loop_explode_or_point_elsewhere_are_refused() {
        let twice =
            |next: usize| json!({"allOf": [{"$ref": format!("#/$defs/{next}")}, {"$ref": format!("#/$defs/{next}")}]});
        let mut levels: Vec<_> = (1..50).map(twice).collect();
        levels.push(json!(true));
        for schema in
            [json!({"$ref": "#"}), json!({"$ref": "#/$defs/0", "$defs": levels}), json!({"$ref": "other.json"})]
        {
            assert!(violations(&schema, &json!({})).is_err(), "{schema}");
        }
    }
}
