//! The limits on the size of a flow and of its values, which both checking and running enforce.

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use serde_json::Value;

/// The most bytes that one value may have as JSON.
pub const MAX_VALUE: usize = 16_000_000;
/// The most block runs of one run, those of nested flows included.
pub(crate) const MAX_BLOCK_RUNS: usize = 10_000;
/// How deep a value may nest, which is within what a reader of the journal can take.
const MAX_DEPTH: usize = 100;

/// Returns roughly the length of a value as JSON. Fails for a value that is too large or too deep.
pub(crate) fn checked_size(value: &Value) -> Result<usize> {
    let Some(size) = measure(value, MAX_DEPTH) else {
        return Err(Error::new(Code::Limit, format!("Its value nests more than {MAX_DEPTH} deep.")).hint("Flatten it."));
    };
    if size > MAX_VALUE {
        return Err(too_large());
    }
    Ok(size)
}

/// Returns the size of a value, or `None` if it nests deeper than `depth_left`.
fn measure(value: &Value, depth_left: usize) -> Option<usize> {
    let depth_left = depth_left.checked_sub(1)?;
    match value {
        Value::String(text) => Some(text.len() + 3),
        Value::Number(number) => Some(number.as_str().len() + 1),
        Value::Array(items) => {
            let mut size = 3;
            for item in items {
                size += measure(item, depth_left)?;
            }
            Some(size)
        }
        Value::Object(members) => {
            let mut size = 3;
            for (name, member) in members {
                size += name.len() + 3 + measure(member, depth_left)?;
            }
            Some(size)
        }
        Value::Null | Value::Bool(_) => Some(5),
    }
}

/// The error for a value beyond [`MAX_VALUE`].
pub(crate) fn too_large() -> Error {
    Error::new(Code::Limit, format!("Its value is larger than the limit of {}.", bytes(MAX_VALUE as u64)))
        .hint("Pass on only the part that is needed.")
}
