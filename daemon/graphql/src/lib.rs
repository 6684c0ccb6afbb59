//! GraphQL: what an operation does, whether it fits a schema, and a schema from its introspection. It sends nothing.

mod introspection;
mod operation;
mod schema;

pub use introspection::INTROSPECTION;
pub use operation::Intent;
pub use schema::{Problem, Schema, syntax_problems};

/// The parser recurses, and its own limit is too high for the stack of a task.
fn parser() -> apollo_compiler::parser::Parser {
    apollo_compiler::parser::Parser::new().recursion_limit(128)
}
