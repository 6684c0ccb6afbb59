//! The fields of a form, encoded or multipart.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Value, json};

use super::body::MediaBody;
use crate::{MessageDirection, SchemaShape, Spec, is_left_out};

/// One field that a request's form may have.
pub struct FormField<'a> {
    pub name: &'a str,
    /// The field's schema, which is null if the spec only requires it.
    pub schema: Cow<'a, Value>,
    pub required: bool,
}

/// The fields of each branch of a body's schema. One is required only if every branch requires it.
pub fn form_fields<'a>(spec: &'a Spec, body: &'a MediaBody) -> Vec<FormField<'a>> {
    let branches = SchemaShape::of_each_branch(spec, &body.schema);
    let required: Vec<HashSet<_>> = branches.iter().map(|shape| shape.required().collect()).collect();
    let mut names = Vec::new();
    let mut schemas_by_name = HashMap::<_, Vec<_>>::new();
    for (name, schema) in branches.iter().flat_map(sent_fields) {
        let schemas = schemas_by_name.entry(name).or_default();
        if schemas.is_empty() {
            names.push(name);
        }
        if !schemas.contains(&schema) {
            schemas.push(schema);
        }
    }
    let field_of = |name| {
        let schema = match schemas_by_name[name][..] {
            [only] => Cow::Borrowed(only),
            ref several => Cow::Owned(json!({"anyOf": several})),
        };
        FormField { name, schema, required: required.iter().all(|names| names.contains(name)) }
    };
    names
        .into_iter()
        .map(field_of)
        .filter(|field| !is_left_out(spec, &field.schema, MessageDirection::Request))
        .collect()
}

/// The properties that a shape declares, and then those that it only requires.
fn sent_fields<'a>(shape: &SchemaShape<'a>) -> Vec<(&'a str, &'a Value)> {
    let declared: HashSet<_> = shape.properties().map(|(name, _)| name).collect();
    let undeclared: BTreeSet<_> = shape.required().filter(|name| !declared.contains(name)).collect();
    shape.properties().chain(undeclared.into_iter().map(|name| (name, &Value::Null))).collect()
}
