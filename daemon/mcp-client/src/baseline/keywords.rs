//! Gives a schema's keywords one spelling for what can be said in several.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::json;
use crate::schema::own_types;

static NULL: Value = Value::Null;

/// The keywords that apply at one place of a schema, with those of any reference or union that was resolved there.
#[derive(Default)]
pub(super) struct SchemaKeywords<'a>(BTreeMap<&'a str, &'a Value>);

impl<'a> SchemaKeywords<'a> {
    pub fn of(schema: &'a Value) -> Self {
        let mut keywords = Self::default();
        keywords.merge(schema);
        keywords
    }

    /// Takes in a schema that applies besides. Returns those of its keywords that are here already with another value.
    pub fn merge(&mut self, schema: &'a Value) -> Vec<(&'a str, &'a Value)> {
        let mut conflicts = Vec::new();
        for (keyword, value) in json::entries(schema) {
            let keyword = keyword.as_str();
            let is_default = matches!(keyword, "uniqueItems" | "nullable") && value == false;
            if is_default {
                continue;
            }
            let kept = *self.0.entry(keyword).or_insert(value);
            if kept != value {
                conflicts.push((keyword, value));
            }
        }
        conflicts
    }

    pub fn get(&self, keyword: &str) -> &'a Value {
        self.0.get(keyword).copied().unwrap_or(&NULL)
    }

    pub fn remove(&mut self, keyword: &str) {
        self.0.remove(keyword);
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.0.keys().copied()
    }

    /// Returns the keyword and the branches of the union, if the schema is one.
    pub fn union(&self) -> Option<SchemaUnion<'a>> {
        ["anyOf", "oneOf"]
            .into_iter()
            .find_map(|keyword| Some(SchemaUnion { keyword, branches: self.get(keyword).as_array()? }))
    }

    /// Returns the allowed types, with `null` for OpenAPI's `nullable`. An empty list allows everything.
    pub fn types(&self) -> Vec<String> {
        let schema = json!({"type": self.get("type")});
        let mut types: Vec<_> = own_types(&schema).into_iter().map(str::to_owned).collect();
        if self.get("nullable") == true && !self.get("type").is_null() {
            types.push("null".to_owned());
        }
        types
    }

    /// Returns the list of values that `enum` or `const` allows, or null.
    pub fn choices(&self) -> Value {
        self.0.get("const").map_or_else(|| self.get("enum").clone(), |only| json!([only]))
    }

    /// Says how much the stricter of a bound's two keywords rules out. A bound with no exclusive form has "" for that.
    pub fn strictness(&self, side: BoundSide, inclusive: &str, exclusive: &str) -> Strictness {
        let sign = match side {
            BoundSide::Lower => 1.0,
            BoundSide::Upper => -1.0,
        };
        let mut strictest = Strictness { limit: f64::NEG_INFINITY, is_exclusive: false };
        // In draft 4, the exclusive keyword is a flag on the inclusive one.
        for (keyword, is_exclusive) in [(inclusive, self.get(exclusive) == true), (exclusive, true)] {
            let Some(bound) = self.get(keyword).as_f64() else { continue };
            let strictness = Strictness { limit: bound * sign, is_exclusive };
            if strictness > strictest {
                strictest = strictness;
            }
        }
        strictest
    }
}

/// An `anyOf` or a `oneOf`.
pub(super) struct SchemaUnion<'a> {
    pub keyword: &'static str,
    pub branches: &'a [Value],
}

/// The end of a range that a bound limits.
#[derive(Clone, Copy)]
pub(super) enum BoundSide {
    Lower,
    Upper,
}

/// Orders the bounds of one side: the greater rules out more.
#[derive(PartialEq, PartialOrd)]
pub(super) struct Strictness {
    limit: f64,
    is_exclusive: bool,
}
