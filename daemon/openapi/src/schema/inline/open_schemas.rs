//! The schemas around the one that is being written out.

use std::collections::BTreeSet;
use std::ptr;

use serde_json::{Map, Value};

use crate::Spec;
use crate::json::{field, items, text};
use crate::schema::{MessageDirection, SchemaShape};

/// Writing recurses once for each open schema. A reference opens one without adding to the depth of the result.
const MAX_OPEN_SCHEMAS: usize = 192;

/// The schemas that are being written out, outermost first. They show where references run in a circle.
#[derive(Default)]
pub(super) struct OpenSchemas<'a> {
    stack: Vec<OpenSchema<'a>>,
}

/// A schema that is being written out, and the level of the value that it applies to.
struct OpenSchema<'a> {
    schema: &'a Value,
    level: usize,
}

impl<'a> OpenSchemas<'a> {
    pub fn push(&mut self, schema: &'a Value, level: usize) {
        self.stack.push(OpenSchema { schema, level });
    }

    pub fn pop(&mut self) {
        self.stack.pop();
    }

    pub fn is_full(&self) -> bool {
        self.stack.len() > MAX_OPEN_SCHEMAS
    }

    /// Whether this very schema is open, at any level.
    pub fn contains(&self, schema: &Value) -> bool {
        self.stack.iter().any(|open| ptr::eq(open.schema, schema))
    }

    /// Whether this very schema is open for the values at `level`.
    pub fn contains_at(&self, schema: &Value, level: usize) -> bool {
        self.stack.iter().any(|open| ptr::eq(open.schema, schema) && open.level == level)
    }

    /// Writes `required`, without the properties that belong in no message of this direction.
    pub fn write_required(
        &self,
        spec: &'a Spec,
        schema: &'a Value,
        level: usize,
        direction: MessageDirection,
        written: &mut Map<String, Value>,
    ) {
        let mut required: Vec<_> = items(field(schema, "required")).iter().filter_map(text).collect();
        if required.is_empty() {
            return;
        }
        // The property may be declared in another branch of an `allOf`, here or around.
        let around = self.stack.iter().filter(|open| open.level == level).map(|open| open.schema);
        let shape = SchemaShape::of_all(spec, around, None);
        let mut seen = BTreeSet::new();
        required.retain(|name| seen.insert(*name) && !shape.leaves_out(name, direction));
        if !required.is_empty() {
            written.insert("required".into(), required.into());
        }
    }
}
