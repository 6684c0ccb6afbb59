//! Loosens a plugin's input schema where model providers would refuse a whole request over it.
//!
//! They refuse a union or a reference at a schema's root, and an array without `items`. A mended schema allows all that
//! the original does, and the plugin still checks its own arguments.

use serde_json::{Map, Value, json};

const UNIONS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// How many branches and references are followed. The rest count as allowing anything.
const MAX_STEPS: usize = 200;
/// The keywords whose values are data, and no schemas.
const DATA_KEYWORDS: [&str; 4] = ["const", "default", "enum", "examples"];
/// The keywords whose values are schemas by name.
const NAMING_KEYWORDS: [&str; 5] = ["$defs", "definitions", "dependentSchemas", "patternProperties", "properties"];

pub fn mend_schema(mut schema: Value) -> Value {
    if !has_type(&schema["type"], "object") {
        return schema;
    }
    schema["type"] = "object".into();
    if UNIONS.iter().chain(&["$ref"]).any(|keyword| schema.get(keyword).is_some()) {
        flatten(&mut schema);
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        for property in properties.values_mut().filter(|property| **property == true) {
            *property = json!({});
        }
    }
    for_each_schema(&mut schema, |keywords| {
        if keywords.get("type").is_some_and(|types| has_type(types, "array")) {
            keywords.entry("items").or_insert_with(|| json!({}));
        }
    });
    schema
}

fn has_type(types: &Value, wanted: &str) -> bool {
    types == wanted || types.as_array().is_some_and(|types| types.iter().any(|listed| listed == wanted))
}

/// Replaces the root's unions and its reference with the properties that they describe.
fn flatten(schema: &mut Value) {
    let mut steps_left = MAX_STEPS;
    let shape = ObjectShape::of(schema, schema, &mut steps_left);
    let Some(root) = schema.as_object_mut() else { return };
    root.shift_remove("$ref");
    root.shift_remove("unevaluatedProperties");
    let unions: Map<_, _> =
        UNIONS.iter().filter_map(|keyword| Some(((*keyword).to_owned(), root.shift_remove(*keyword)?))).collect();

    let mut properties = Map::new();
    for (name, mut choices) in shape.properties {
        let property = if choices.len() == 1 { choices.remove(0) } else { json!({"anyOf": choices}) };
        properties.insert(name, property);
    }
    root.insert("properties".into(), properties.into());
    if !shape.required.is_empty() {
        root.insert("required".into(), shape.required.into());
    }

    // A reference into a branch still needs that branch.
    let text = schema.to_string();
    if UNIONS.iter().any(|keyword| text.contains(&format!("\"#/{keyword}/"))) {
        if !schema["$defs"].is_object() {
            schema["$defs"] = json!({});
        }
        schema["$defs"]["branches"] = unions.into();
        for_each_schema(schema, |keywords| {
            if let Some(Value::String(reference)) = keywords.get_mut("$ref")
                && UNIONS.iter().any(|keyword| reference.starts_with(&format!("#/{keyword}/")))
            {
                reference.insert_str(1, "/$defs/branches");
            }
        });
    }
}

/// What a schema says about an object, without its unions and references. It may allow more than the schema.
#[derive(Default)]
struct ObjectShape {
    /// Each property, with the schemas of which it fits at least one.
    properties: Vec<(String, Vec<Value>)>,
    required: Vec<Value>,
    /// Whether the object can have no further property.
    is_closed: bool,
}

impl ObjectShape {
    fn of(schema: &Value, root: &Value, steps_left: &mut usize) -> Self {
        if *steps_left == 0 {
            return Self::default();
        }
        *steps_left -= 1;
        let declared = schema["properties"].as_object().into_iter().flatten();
        let mut shape = Self {
            properties: declared.map(|(name, property)| (name.clone(), vec![property.clone()])).collect(),
            required: schema["required"].as_array().cloned().unwrap_or_default(),
            is_closed: schema["additionalProperties"] == false && schema["patternProperties"].is_null(),
        };
        let referred = schema["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
        for part in referred.into_iter().chain(schema["allOf"].as_array().into_iter().flatten()) {
            shape.add(Self::of(part, root, steps_left));
        }
        for branches in ["anyOf", "oneOf"].iter().filter_map(|keyword| schema[keyword].as_array()) {
            let branches: Vec<_> = branches.iter().map(|branch| Self::of(branch, root, steps_left)).collect();
            shape.add(Self::either(&branches));
        }
        shape
    }

    fn choices_for(&self, name: &str) -> Option<&[Value]> {
        self.properties.iter().find(|(known, _)| known == name).map(|(_, choices)| choices.as_slice())
    }

    /// Adds a shape that holds as well. Of two that describe one property, the first is enough.
    fn add(&mut self, other: Self) {
        for (name, choices) in other.properties {
            if self.choices_for(&name).is_none() {
                self.properties.push((name, choices));
            }
        }
        for name in other.required {
            if !self.required.contains(&name) {
                self.required.push(name);
            }
        }
        self.is_closed |= other.is_closed;
    }

    /// The shape that allows what any of `branches` does.
    fn either(branches: &[Self]) -> Self {
        let mut shape = Self { is_closed: branches.iter().all(|branch| branch.is_closed), ..Self::default() };
        for (name, _) in branches.iter().flat_map(|branch| &branch.properties) {
            if shape.choices_for(name).is_none() {
                shape.properties.push((name.clone(), choices_among(branches, name)));
            }
        }
        shape.required = branches.first().map(|first| first.required.clone()).unwrap_or_default();
        shape.required.retain(|name| branches.iter().all(|branch| branch.required.contains(name)));
        shape
    }
}

/// The schemas that the branches have for one property. An open branch that does not describe it allows any value.
fn choices_among(branches: &[ObjectShape], name: &str) -> Vec<Value> {
    let mut choices = Vec::new();
    for choice in branches.iter().filter_map(|branch| branch.choices_for(name)).flatten() {
        if !choices.contains(choice) {
            choices.push(choice.clone());
        }
    }
    if branches.iter().any(|branch| !branch.is_closed && branch.choices_for(name).is_none()) {
        choices.push(json!({}));
    }
    choices
}

/// Visits the keywords of a schema, and of every schema inside it.
fn for_each_schema(schema: &mut Value, mut visit: impl FnMut(&mut Map<String, Value>)) {
    let mut unvisited = vec![schema];
    while let Some(value) = unvisited.pop() {
        match value {
            Value::Array(items) => unvisited.extend(items),
            Value::Object(keywords) => {
                visit(keywords);
                for (keyword, inner) in keywords {
                    if NAMING_KEYWORDS.contains(&keyword.as_str()) {
                        unvisited.extend(inner.as_object_mut().into_iter().flat_map(Map::values_mut));
                    } else if !DATA_KEYWORDS.contains(&keyword.as_str()) {
                        unvisited.push(inner);
                    }
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use echolot_query::schema::violations;

    use super::*;

    #[test]
    fn a_mended_schema_allows_all_that_the_original_does() {
        let berth = json!({"properties": {"kind": {"const": "berth"}, "id": {"type": "string"}}, "required": ["kind"]});
        let mooring = json!({"properties": {"kind": {"const": "mooring"}, "id": {"type": "integer"}}, "required": ["kind", "id"]});
        let pointing = json!({"properties": {"near": {"$ref": "#/anyOf/0/properties/id"}}});
        let values = [
            json!({}),
            json!({"kind": "berth", "id": "A"}),
            json!({"kind": "mooring", "id": 7}),
            json!({"kind": 1, "near": "B"}),
            json!({"kind": "berth", "near": 3}),
            json!({"shape": {"type": "array"}, "tags": null}),
        ];
        for mut schema in [
            json!({"oneOf": [berth, mooring]}),
            json!({"anyOf": [{"$ref": "#/$defs/b"}, {"$ref": "#/$defs/m"}], "$defs": {"b": berth, "m": mooring}}),
            json!({"$ref": "#/$defs/all", "$defs": {"all": {"oneOf": [berth, {"allOf": [mooring]}]}}}),
            json!({"anyOf": [berth, pointing], "unevaluatedProperties": false}),
            json!({"properties": {"shape": {"const": {"type": "array"}}, "tags": {"type": ["array", "null"]}}}),
        ] {
            schema["type"] = json!(["object", "null"]);
            let mended = mend_schema(schema.clone());
            assert!(UNIONS.iter().chain(&["$ref"]).all(|keyword| mended.get(keyword).is_none()), "{mended}");
            let allowed: Vec<_> =
                values.iter().filter(|value| violations(&schema, value).unwrap().is_empty()).collect();
            assert!(!allowed.is_empty(), "{schema}");
            for value in allowed {
                assert_eq!(violations(&mended, value).unwrap(), Vec::<String>::new(), "{mended} {value}");
            }
        }
        let mended = mend_schema(json!({"type": "object", "oneOf": [berth, mooring]}));
        assert_eq!(mended["required"], json!(["kind"]));
        assert!(!violations(&mended, &json!({"kind": "jetty"})).unwrap().is_empty());
        assert_eq!(mend_schema(json!({"type": "object", "$ref": "#"}))["properties"], json!({}));
    }
}
