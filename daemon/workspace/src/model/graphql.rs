//! What a GraphQL request has beyond an HTTP request.

/// The GraphQL side of a request, whose `body` holds the variables. The request's method says how it travels.
#[derive(Clone, Debug, Default)]
pub struct Graphql {
    /// The template of the GraphQL document.
    pub query: String,
    /// The file that the query was read from, relative to the workspace.
    pub query_file: String,
    /// The name of the operation to run, where the document has several.
    pub operation: Option<String>,
    /// The schema's file, relative to the workspace.
    pub schema: Option<String>,
}
