//! Schemas, and the examples that should fit them.

use echolot_proto::text::shorten;
use echolot_workspace::names::did_you_mean;
use serde_json::{Value, json};

use super::grammar::{Form, Kind};
use super::structure::Queue;
use super::{EXAMPLE, Linter, MISSING_KEY, PATTERN, UNKNOWN_KEY, WRONG_TYPE, WRONG_VALUE};
use crate::json::{entries, items};
use crate::model::examples;
use crate::schema::TYPES;
use crate::{Direction, Version};

impl<'a> Linter<'a> {
    pub(super) fn schema(&mut self, node: &'a Value, queue: &mut Queue<'a>) {
        let is_current = self.spec.version == Version::OpenApi31;
        if !(node.is_object() || (node.is_boolean() && is_current)) {
            return self.report(WRONG_TYPE, node, "This is not a schema.", "Write one such as `type: string`.");
        }
        for (keyword, value) in entries(node) {
            let form = match keyword {
                "additionalProperties" if value.is_boolean() => continue,
                "items" if value.is_array() => Form::List(Kind::Schema),
                "items"
                | "additionalProperties"
                | "not"
                | "if"
                | "then"
                | "else"
                | "contains"
                | "propertyNames"
                | "unevaluatedItems"
                | "unevaluatedProperties" => Form::One(Kind::Schema),
                "allOf" | "anyOf" | "oneOf" | "prefixItems" => Form::List(Kind::Schema),
                "properties" | "patternProperties" | "dependentSchemas" | "$defs" => Form::Named(Kind::Schema),
                "required" => Form::Texts,
                "title" | "description" | "format" | "pattern" => Form::Text,
                "readOnly" | "writeOnly" | "uniqueItems" | "deprecated" => Form::Flag,
                _ => {
                    self.keyword(keyword, value);
                    continue;
                }
            };
            self.field(keyword, value, form, queue);
        }
        if !self.is_thorough {
            return;
        }
        if node["type"] == "array" && node.get("items").is_none() && !is_current {
            self.report(MISSING_KEY, node, "This array has no `items`.", "Add it. `items: {}` allows any.");
        }
        let pattern = node["pattern"].as_str().filter(|pattern| self.patterns.insert(pattern));
        if pattern.is_some_and(|pattern| jsonschema::validator_for(&json!({"pattern": pattern})).is_err()) {
            let remedy = "Write it as in JavaScript. Until then, no pattern is checked where this one applies.";
            self.report(PATTERN, &node["pattern"], "This is not a regular expression.", remedy);
        }
        let given = node.get("example").into_iter().chain(node.get("default")).chain(items(&node["examples"]));
        given.for_each(|value| self.example(node, value));
    }

    fn keyword(&mut self, keyword: &str, value: &'a Value) {
        let version = self.spec.version;
        let (is_fit, wanted) = match keyword {
            "type" if version == Version::OpenApi31 && value.is_array() => {
                return items(value).iter().for_each(|name| self.type_name(name));
            }
            "type" => return self.type_name(value),
            "nullable" if version == Version::OpenApi31 => {
                let remedy = "Add \"null\" to the list in `type`.";
                return self.report(UNKNOWN_KEY, value, "OpenAPI 3.1 has no `nullable`.", remedy);
            }
            "exclusiveMinimum" | "exclusiveMaximum" if version < Version::OpenApi31 => {
                (value.is_boolean(), "true or false")
            }
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
                (value.is_number(), "a number")
            }
            "minLength" | "maxLength" | "minItems" | "maxItems" => (value.is_u64(), "a whole number of 0 or more"),
            "enum" => (value.is_array(), "a list"),
            _ => return,
        };
        if !is_fit {
            self.report(WRONG_TYPE, value, format!("`{keyword}` has the wrong form."), format!("Make it {wanted}."));
        }
    }

    fn type_name(&mut self, name: &'a Value) {
        let known = match self.spec.version {
            Version::Swagger2 if name == "file" => return,
            Version::Swagger2 | Version::OpenApi31 => &TYPES[..],
            Version::OpenApi30 => &TYPES[..TYPES.len() - 1],
        };
        if !known.iter().any(|known| name == known) {
            let remedy = name.as_str().and_then(|name| did_you_mean(name, known));
            let remedy = remedy.unwrap_or_else(|| format!("Use one of: {}.", known.join(", ")));
            self.report(WRONG_VALUE, name, format!("`type` cannot be {}.", shorten(&name.to_string(), 60)), remedy);
        }
    }

    /// Those of a body or a parameter.
    pub(super) fn examples(&mut self, holder: &'a Value) {
        let is_structured = matches!(self.spec.shape(&holder["schema"]).kind(), Some("object" | "array"));
        // A text may be the body as it goes over the wire, such as XML.
        for example in examples(self.spec, holder).filter(|example| !(is_structured && example.value.is_string())) {
            self.example(&holder["schema"], example.value);
        }
    }

    fn example(&mut self, schema: &Value, value: &'a Value) {
        let violation = |direction| self.spec.violations(schema, value, direction).ok()?.into_iter().next();
        // A component does not say which way it travels.
        if let Some(violation) = violation(Direction::Response).filter(|_| violation(Direction::Request).is_some()) {
            let message = format!("This value does not fit its schema: {}.", violation.trim_start_matches("$: "));
            self.report(EXAMPLE, value, message, "Correct the value, or the schema.");
        }
    }
}
