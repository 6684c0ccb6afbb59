//! Reads GraphQL operations and schemas. It sends nothing.
//!
//! An [`OperationIntent`] says whether a document or a posted body only queries, which decides whether it needs an
//! approval. A [`GraphqlSchema`] is read from the schema language, or from a server's answer to [`INTROSPECTION`]. It
//! checks a query, and gives a [`GraphqlProblem`] for each mistake. [`syntax_problems`] does so without a schema.
//!
//! This crate is internal to Echolot. Its items are no public interface, and change with any release.

mod introspection;
mod operation;
mod parser;
mod schema;

pub use introspection::INTROSPECTION;
pub use operation::OperationIntent;
pub use schema::{GraphqlProblem, GraphqlSchema, syntax_problems};
