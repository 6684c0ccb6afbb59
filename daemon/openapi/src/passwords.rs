//! Finds the properties that a spec marks as passwords.

use std::collections::{BTreeSet, HashSet};
use std::ptr;

use serde_json::Value;

use crate::json::{entries, field, items};
use crate::{SchemaShape, SpecOperation};

/// The names of the properties with `format: password`, at any depth of the operation's response with this status.
pub fn password_properties(operation: SpecOperation, status: u16) -> Vec<String> {
    let spec = operation.spec;
    let is_password = |shape: &SchemaShape| shape.all("format").any(|format| format == "password");
    let bodies = operation.response(status).map(|response| response.content()).unwrap_or_default();
    let mut waiting: Vec<&Value> = bodies.iter().map(|body| &*body.schema).collect();
    let mut visited = HashSet::new();
    let mut names = BTreeSet::new();
    while let Some(schema) = waiting.pop() {
        if !schema.is_object() || !visited.insert(ptr::from_ref(schema)) {
            continue;
        }
        for (name, property) in entries(field(schema, "properties")) {
            let shape = SchemaShape::of(spec, property);
            if is_password(&shape) || is_password(&shape.item()) {
                names.insert(name.to_owned());
            }
            waiting.push(property);
        }
        waiting.extend(spec.referent(schema));
        waiting.extend(["items", "additionalProperties"].map(|keyword| field(schema, keyword)));
        for keyword in ["allOf", "anyOf", "oneOf", "prefixItems"] {
            waiting.extend(items(field(schema, keyword)));
        }
    }
    names.into_iter().collect()
}
