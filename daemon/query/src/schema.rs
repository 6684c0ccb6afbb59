//! Checks values against a server's JSON Schemas, within bounds: both may come from a stranger.

use std::cell::OnceCell;
use std::collections::HashMap;

use echolot_proto::text::{child_path, shorten};
use serde_json::Value;

const MAX_VIOLATIONS: usize = 10;
const MAX_STEPS: usize = 2_000_000;
const MAX_DEPTH: usize = 200;
/// How many schemas [`variants`] looks into, and how many it takes from each list.
const MAX_VARIANTS: usize = 64;

/// Returns where `value` breaks `schema`, as sentences with a JSON path. Fails with the reason when that cannot be
/// checked.
pub fn violations(schema: &Value, value: &Value) -> Result<Vec<String>, String> {
    ensure_bounded(schema, value)?;
    let validator =
        jsonschema::validator_for(schema).map_err(|error| format!("it is no valid JSON Schema: {error}"))?;
    Ok(validator.iter_errors(value).take(MAX_VIOLATIONS).map(|error| describe_violation(&error)).collect())
}

fn describe_violation(error: &jsonschema::ValidationError) -> String {
    let mut path = "$".to_owned();
    for escaped in error.instance_path().to_string().split('/').skip(1) {
        let key = escaped.replace("~1", "/").replace("~0", "~");
        path = match key.parse::<usize>() {
            Ok(index) => format!("{path}[{index}]"),
            Err(_) => child_path(&path, &key),
        };
    }
    // The value stays out of the sentence: it may be large, or a secret.
    format!("{path}: {}", shorten(&error.masked().to_string(), 300))
}

/// Fails with the reason if checking `value` against `schema` might take too long. Call this before building a
/// validator, which has no limits of its own.
pub fn ensure_bounded(schema: &Value, value: &Value) -> Result<(), String> {
    let mut walk = ValidationWalk { root: schema, named: OnceCell::new(), steps: 0 };
    walk.visit(schema, value, 0)
}

/// Walks every pair of subschema and value that a validator might visit. A few `$ref`s can make that exponential.
struct ValidationWalk<'a> {
    root: &'a Value,
    /// The parts of the root that have an id or an anchor. They are looked for when a reference first needs one.
    named: OnceCell<HashMap<&'a str, &'a Value>>,
    steps: usize,
}

impl<'a> ValidationWalk<'a> {
    fn visit(&mut self, schema: &Value, value: &Value, depth: usize) -> Result<(), String> {
        self.steps += 1;
        if self.steps > MAX_STEPS || depth > MAX_DEPTH {
            return Err("checking against it would take too long".to_owned());
        }
        let Value::Object(keywords) = schema else { return Ok(()) };
        for (keyword, argument) in keywords {
            self.visit_keyword(keyword, argument, value, depth + 1)?;
        }
        Ok(())
    }

    /// Visits the subschemas in a keyword's `argument`, each with the parts of `value` that it may apply to.
    fn visit_keyword(&mut self, keyword: &str, argument: &Value, value: &Value, depth: usize) -> Result<(), String> {
        match keyword {
            "$ref" | "$dynamicRef" | "$recursiveRef" => {
                let target =
                    self.resolve(argument).ok_or_else(|| format!("its reference {argument} cannot be followed"))?;
                self.visit(target, value, depth)?;
            }
            "allOf" | "anyOf" | "oneOf" | "dependentSchemas" | "dependencies" => {
                for schema in children(argument) {
                    self.visit(schema, value, depth)?;
                }
            }
            "not" | "if" | "then" | "else" => self.visit(argument, value, depth)?,
            "properties" => {
                let Value::Object(properties) = argument else { return Ok(()) };
                for (name, schema) in properties {
                    if let Some(member) = value.get(name) {
                        self.visit(schema, member, depth)?;
                    }
                }
            }
            "prefixItems" | "items" if argument.is_array() => {
                for (schema, item) in children(argument).zip(children(value)) {
                    self.visit(schema, item, depth)?;
                }
            }
            "patternProperties" => {
                for schema in children(argument) {
                    self.visit_children(schema, value, depth)?;
                }
            }
            "items"
            | "additionalItems"
            | "contains"
            | "additionalProperties"
            | "propertyNames"
            | "unevaluatedItems"
            | "unevaluatedProperties" => self.visit_children(argument, value, depth)?,
            _ => {}
        }
        Ok(())
    }

    fn visit_children(&mut self, schema: &Value, value: &Value, depth: usize) -> Result<(), String> {
        for child in children(value) {
            self.visit(schema, child, depth)?;
        }
        Ok(())
    }

    /// Follows a reference as a JSON pointer, or else as an id or an anchor.
    fn resolve(&self, reference: &Value) -> Option<&'a Value> {
        if let Some(target) = referent(self.root, reference) {
            return Some(target);
        }
        let named = self.named.get_or_init(|| names_in(self.root));
        named_referent(named, reference.as_str()?)
    }
}

/// Returns a list's items or an object's members, and nothing for any other value.
fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let items = value.as_array().map(Vec::as_slice).unwrap_or_default();
    let members = value.as_object().map(|members| members.values());
    items.iter().chain(members.into_iter().flatten())
}

/// Returns the parts of a schema that have an id or an anchor, by the last segment of that.
fn names_in(root: &Value) -> HashMap<&str, &Value> {
    let mut named = HashMap::new();
    let mut open = vec![root];
    while let Some(schema) = open.pop() {
        let names = ["$id", "id", "$anchor", "$dynamicAnchor"].iter().filter_map(|key| schema[key].as_str());
        named.extend(names.map(|name| (last_segment(name), schema)));
        open.extend(children(schema));
    }
    named
}

/// Follows a reference that starts with an id or an anchor, and may go on with a JSON pointer.
fn named_referent<'a>(named: &HashMap<&str, &'a Value>, reference: &str) -> Option<&'a Value> {
    match reference.find("#/") {
        Some(at) => referent(named.get(last_segment(&reference[..at]))?, &reference[at..].into()),
        None => named.get(last_segment(reference)).copied(),
    }
}

fn last_segment(name: &str) -> &str {
    name.trim_end_matches('#').rsplit(['/', '#']).next().unwrap_or(name)
}

/// Returns what a `$ref` within the same schema points at.
pub fn referent<'a>(root: &'a Value, reference: &Value) -> Option<&'a Value> {
    let encoded = reference.as_str()?.strip_prefix('#')?;
    let pointer = percent_encoding::percent_decode_str(encoded).decode_utf8_lossy();
    root.pointer(&pointer)
}

/// Returns `schema` and what it stands for through `$ref`, `anyOf`, `oneOf` and `allOf`.
pub fn variants<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let mut found = vec![schema];
    for index in 0..MAX_VARIANTS {
        let Some(&schema) = found.get(index) else { break };
        if let Some(target) = referent(root, &schema["$ref"]) {
            found.push(target);
        }
        for keyword in ["anyOf", "oneOf", "allOf"] {
            found.extend(children(&schema[keyword]).take(MAX_VARIANTS));
        }
    }
    found
}

/// Returns the names under a schema's own `type`.
pub fn own_types(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::String(name) => vec![name.as_str()],
        names => children(names).filter_map(Value::as_str).collect(),
    }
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
