//! Checks values against a server's JSON Schemas, within bounds: both may come from a stranger.

use echolot_proto::text::{child_path, shorten};
use serde_json::Value;

const MAX_VIOLATIONS: usize = 10;
const MAX_STEPS: usize = 2_000_000;
const MAX_DEPTH: usize = 200;

/// Where `value` breaks `schema`, as sentences with a JSON path. Fails with the reason when it cannot be checked.
pub fn violations(schema: &Value, value: &Value) -> Result<Vec<String>, String> {
    Effort { root: schema, steps: 0 }.measure(schema, value, 0)?;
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

/// Walks every pair of subschema and value that a validator might visit. A few `$ref`s can make that exponential.
struct Effort<'a> {
    root: &'a Value,
    steps: usize,
}

impl Effort<'_> {
    fn measure(&mut self, schema: &Value, value: &Value, depth: usize) -> Result<(), String> {
        self.steps += 1;
        if self.steps > MAX_STEPS || depth > MAX_DEPTH {
            return Err("checking against it would take too long".to_owned());
        }
        let root = self.root;
        let mut visit = |schema, value| self.measure(schema, value, depth + 1);
        for (keyword, inner) in schema.as_object().into_iter().flatten() {
            match keyword.as_str() {
                "$ref" | "$dynamicRef" | "$recursiveRef" => {
                    let target =
                        referent(root, inner).ok_or_else(|| format!("its reference {inner} cannot be followed"))?;
                    visit(target, value)?;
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
