//! Makes a schema of the spec into plain JSON Schema, with its references written out.
//!
//! That is done for *checking* a value, or for a model's *reading*. In a large spec, nearly every schema leads to every
//! other. To check a value, only the parts that the value reaches are written out, so the work depends on the value and
//! not on the spec, and a circle of references has an end. For reading, the schema is cut off at a size.

mod checking;
mod open_schemas;
mod reading;
mod subschemas;

pub(super) use checking::{PatternChecks, schema_for_value};
pub use reading::standalone_schema;
