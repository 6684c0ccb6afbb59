//! A schema seen as one, through its references and combinations.

use std::collections::HashSet;
use std::ptr;

use serde_json::Value;

use super::discriminator::{Discriminator, Named};
use super::{Direction, TYPES};
use crate::json::{afford, entries, field, items, member, text};
use crate::{Spec, Version};

/// A `$ref` and the schema that it leads to count as two.
pub(crate) const MAX_PARTS: usize = 256;
/// In bytes. A larger one is of no use as a sample.
pub(crate) const MAX_EXAMPLE: usize = 1_000_000;

pub struct Shape<'a> {
    spec: &'a Spec,
    /// The schemas that all apply, outermost first.
    pub(super) parts: Vec<&'a Value>,
    /// More schemas apply than `parts` has room for.
    pub(crate) is_cut: bool,
}

impl Spec {
    /// Of alternatives, it is the first.
    pub fn shape<'a>(&'a self, schema: &'a Value) -> Shape<'a> {
        Shape::of(self, [schema], Some(0))
    }

    pub fn is_left_out(&self, property: &Value, direction: Direction) -> bool {
        let keyword = if direction == Direction::Request { "readOnly" } else { "writeOnly" };
        Shape::of(self, [property], None).parts.iter().any(|part| field(part, keyword) == true)
    }
}

impl<'a> Shape<'a> {
    /// `choice` picks a branch of each `oneOf` and `anyOf`. Without it, those are left aside.
    pub(super) fn of(spec: &'a Spec, schemas: impl IntoIterator<Item = &'a Value>, choice: Option<usize>) -> Self {
        let mut shape = Self { spec, parts: Vec::new(), is_cut: false };
        schemas.into_iter().for_each(|schema| shape.add(schema, choice));
        shape
    }

    fn add(&mut self, schema: &'a Value, choice: Option<usize>) {
        if !schema.is_object() || self.is_cut || self.holds(schema) {
            return;
        }
        if self.parts.len() == MAX_PARTS {
            self.is_cut = true;
            return;
        }
        self.parts.push(schema);
        let referent = self.spec.referent(schema);
        for inner in referent.into_iter().chain(items(field(schema, "allOf")).iter().take(MAX_PARTS)) {
            self.add(inner, choice);
        }
        for keyword in ["oneOf", "anyOf"] {
            let branches = items(field(schema, keyword)).iter().take(MAX_PARTS);
            let branches: Vec<_> = branches.filter(|branch| branch["type"] != "null").collect();
            // A child names its parent in `allOf`, and the parent lists it among its alternatives.
            let is_chosen = |branch: &&Value| self.spec.referent(branch).is_some_and(|child| self.holds(child));
            if let Some(choice) = choice.filter(|_| !branches.is_empty() && !branches.iter().any(is_chosen)) {
                self.add(branches[choice % branches.len()], Some(choice));
            }
        }
    }

    /// With the schema that its discriminator names. `name_in` gives the value of the discriminator's property.
    pub(crate) fn narrowed(&self, name_in: impl FnOnce(&str) -> Option<Value>) -> Option<Self> {
        let discriminator = self.discriminator()?;
        let Named::Schema(named) = discriminator.named(&name_in(discriminator.property)?) else { return None };
        let mut narrowed = Self::of(self.spec, [named], None);
        narrowed.add(self.parts.first()?, None);
        Some(narrowed)
    }

    pub(super) fn discriminator(&self) -> Option<Discriminator<'a>> {
        self.parts.iter().find_map(|part| Discriminator::of(self.spec, part))
    }

    pub(super) fn holds(&self, schema: &Value) -> bool {
        self.parts.iter().any(|part| ptr::eq(*part, schema))
    }

    /// Each value of a keyword.
    pub(super) fn all(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        let counts = |part: &&&'a Value| self.spec.version == Version::OpenApi31 || !field(part, "$ref").is_string();
        self.parts.iter().filter(counts).filter_map(move |part| member(part, keyword))
    }

    pub fn get(&self, keyword: &'static str) -> Option<&'a Value> {
        self.all(keyword).next()
    }

    pub fn description(&self) -> Option<&'a str> {
        self.parts.iter().find_map(|part| text(field(part, "description")))
    }

    /// Its `type`, or the one that its other keywords suggest.
    pub fn kind(&self) -> Option<&'static str> {
        let named = self.all("type").flat_map(|it| if it.is_array() { items(it) } else { std::slice::from_ref(it) });
        let named: Vec<_> = named.filter_map(|name| TYPES.into_iter().find(|known| name == known)).collect();
        let hints = [
            ("properties", "object"),
            ("additionalProperties", "object"),
            ("items", "array"),
            ("prefixItems", "array"),
            ("minimum", "number"),
            ("maximum", "number"),
            ("pattern", "string"),
        ];
        let suggested = || hints.into_iter().find(|(keyword, _)| self.get(keyword).is_some()).map(|(_, kind)| kind);
        named.iter().find(|name| **name != "null").or(named.first()).copied().or_else(suggested)
    }

    /// A quick look at the type and the `enum` alone, which catches most examples that are out of date.
    pub fn may_be(&self, value: &Value) -> bool {
        let is_of_kind = match self.kind() {
            Some("object") => value.is_object(),
            Some("array") => value.is_array(),
            Some("string") => value.is_string(),
            Some("integer" | "number") => value.is_number(),
            Some("boolean") => value.is_boolean(),
            _ => !value.is_null(),
        };
        is_of_kind
            && self.all("enum").all(|listed| items(listed).contains(value))
            && afford(value, &mut { MAX_EXAMPLE })
    }

    pub(super) fn refuses_null(&self) -> bool {
        let is_nullable = self.all("nullable").chain(self.all("x-nullable")).any(|flag| flag == true);
        !is_nullable && self.all("type").any(|named| named != "null" && !items(named).iter().any(|it| it == "null"))
    }

    /// Whether it stands for a file's bytes, or for a list of files.
    pub fn is_file(&self) -> bool {
        let is_one = |shape: &Self| {
            shape.get("type").is_some_and(|it| it == "file")
                || shape.get("format").is_some_and(|it| it == "binary")
                || (shape.get("contentMediaType").is_some() && shape.get("contentEncoding").is_none())
        };
        is_one(self) || is_one(&self.item())
    }

    pub fn item(&self) -> Self {
        Self::of(self.spec, self.all("items"), Some(0))
    }

    /// Each name once, with the first of its schemas.
    pub fn properties(&self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let mut seen = HashSet::new();
        self.all("properties")
            .flat_map(|it| entries(self.spec.properties(it)))
            .filter(move |(name, _)| seen.insert(*name))
    }

    pub(crate) fn property(&self, name: &str) -> impl Iterator<Item = &'a Value> {
        self.all("properties").filter_map(move |properties| self.spec.properties(properties).get(name))
    }

    /// The shape of a property, declared or additional.
    pub(crate) fn field(&self, name: &str) -> Self {
        let is_declared = self.property(name).next().is_some();
        let additional = self.all("additionalProperties").filter(|_| !is_declared);
        Self::of(self.spec, self.property(name).chain(additional), Some(0))
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.all("required").flat_map(items).filter_map(Value::as_str)
    }

    /// The names of the components that it is made of, outermost first.
    pub(super) fn names(&self) -> impl Iterator<Item = &'a str> {
        self.parts.iter().filter_map(|part| field(part, "$ref").as_str()?.rsplit('/').next())
    }
}
