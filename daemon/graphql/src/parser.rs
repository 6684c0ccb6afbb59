//! Sets up the parser for all GraphQL text.

use apollo_compiler::parser::Parser;

/// The parser recurses, and its own limit is too high for the stack of a task.
const MAX_NESTING: usize = 128;

pub(crate) fn new_parser() -> Parser {
    Parser::new().recursion_limit(MAX_NESTING)
}
