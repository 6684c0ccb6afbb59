//! Former names of public items, kept until their users in other crates have moved.

#[deprecated(note = "use OperationIntent")]
pub type Intent = crate::OperationIntent;

#[deprecated(note = "use GraphqlProblem")]
pub type Problem = crate::GraphqlProblem;

#[deprecated(note = "use GraphqlSchema")]
pub type Schema = crate::GraphqlSchema;
