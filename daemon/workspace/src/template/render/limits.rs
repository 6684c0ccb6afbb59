//! Bounds the work of rendering, since variables can hold one another in a cycle or double at each level.

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};

const MAX_DEPTH: usize = 32;
const MAX_EXPRESSIONS: usize = 200_000;
/// This limit counts every intermediate value too, so that variables which double one another stop early.
const MAX_BYTES: usize = 64_000_000;

/// What one renderer has used up of its limits.
#[derive(Default)]
pub(super) struct ExpansionLimits {
    /// The variables being expanded, outermost first.
    expanding: Vec<String>,
    expressions_spent: usize,
    bytes_spent: usize,
}

impl ExpansionLimits {
    /// Begins the expansion of the variable `name`, and fails on a cycle or on nesting that is too deep.
    pub fn enter(&mut self, name: &str) -> Result<()> {
        if let Some(first) = self.expanding.iter().position(|outer| outer == name) {
            let cycle = self.expanding[first..].join(" → ");
            return Err(Error::new(Code::Unresolved, format!("The variables form a cycle: {cycle} → {name}."))
                .hint("Give one of them a plain value."));
        }
        if self.expanding.len() >= MAX_DEPTH {
            return Err(over_limit(format!("Variables hold one another more than {MAX_DEPTH} deep, at `{name}`.")));
        }
        self.expanding.push(name.to_owned());
        Ok(())
    }

    /// Ends the innermost expansion.
    pub fn leave(&mut self) {
        self.expanding.pop();
    }

    pub fn is_inside_variable(&self) -> bool {
        !self.expanding.is_empty()
    }

    /// Counts one value of `length` bytes against the renderer's limits.
    pub fn spend(&mut self, length: usize) -> Result<()> {
        self.expressions_spent += 1;
        self.bytes_spent += length;
        if self.expressions_spent > MAX_EXPRESSIONS || self.bytes_spent > MAX_BYTES {
            let size = bytes(MAX_BYTES as u64);
            return Err(over_limit(format!("The variables expand to more than {MAX_EXPRESSIONS} parts or {size}.")));
        }
        Ok(())
    }
}

fn over_limit(message: String) -> Error {
    Error::new(Code::Limit, message).hint("Look for variables that repeat one another.")
}
