//! A schema's keywords, with one spelling for what can be said in several.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::schema::own_types;

static NULL: Value = Value::Null;

#[derive(Default)]
pub(super) struct Keywords<'a>(BTreeMap<&'a str, &'a Value>);

impl<'a> Keywords<'a> {
    pub fn of(schema: &'a Value) -> Self {
        let mut keywords = Self::default();
        keywords.merge(schema);
        keywords
    }

    /// Takes in a schema that applies besides. Returns those of its keywords that are here already with another value.
    pub fn merge(&mut self, schema: &'a Value) -> Vec<(&'a str, &'a Value)> {
        let all = schema.as_object().into_iter().flatten().map(|(keyword, value)| (keyword.as_str(), value));
        let meaningful =
            all.filter(|(keyword, value)| !(["uniqueItems", "nullable"].contains(keyword) && **value == false));
        meaningful.filter(|(keyword, value)| self.0.entry(keyword).or_insert(value) != value).collect()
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

    pub fn union(&self) -> Option<(&'static str, &'a [Value])> {
        ["anyOf", "oneOf"].into_iter().find_map(|keyword| Some((keyword, self.get(keyword).as_array()?.as_slice())))
    }

    /// With OpenAPI's `nullable`. None at all allows everything.
    pub fn types(&self) -> Vec<String> {
        let schema = json!({"type": self.get("type")});
        let nullable = (self.get("nullable") == true && !self.get("type").is_null()).then_some("null");
        own_types(&schema).into_iter().chain(nullable).map(str::to_owned).collect()
    }

    /// What `enum` or `const` allows, or null.
    pub fn choices(&self) -> Value {
        self.0.get("const").map_or_else(|| self.get("enum").clone(), |only| json!([only]))
    }

    /// How much a bound and its exclusive form rule out. `sign` is positive for a lower bound.
    pub fn strictness(&self, sign: f64, inclusive: &str, exclusive: &str) -> (f64, bool) {
        let of = |keyword, is_exclusive| self.get(keyword).as_f64().map(|bound| (bound * sign, is_exclusive));
        let both = [of(inclusive, self.get(exclusive) == true), of(exclusive, true)].into_iter().flatten();
        both.fold((f64::NEG_INFINITY, false), |strictest, bound| if bound > strictest { bound } else { strictest })
    }
}
