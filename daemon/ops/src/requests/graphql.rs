//! Fetches GraphQL schemas, and checks requests against one without sending them.

use std::sync::Arc;

use echolot_common::blocking;
use echolot_graphql::{GraphqlProblem, GraphqlSchema, INTROSPECTION, syntax_problems};
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result, lock};
use echolot_query::{BodySource, text};
use echolot_request::{Draft, Overrides, Scope, SendTarget, draft_send, graphql_operation};
use echolot_workspace::model::{Body, Graphql};
use echolot_workspace::template::{Renderer, Syntax};
use serde_json::{Value, json};

use super::send::send_draft;
use crate::context::Context;
use crate::session::{FetchedSchema, ToolSession};

/// How many fetched schemas a session keeps.
const MAX_SCHEMAS: usize = 4;

const MAX_INTROSPECTION: u64 = 16_000_000;

/// What to check: a saved request, a query, or a saved request with parts of it replaced.
pub struct GraphqlCheck {
    /// The path of a saved request.
    pub path: Option<String>,
    pub query: Option<String>,
    pub operation: Option<String>,
    /// The operation's variables, as JSON.
    pub variables: Option<String>,
    pub environment: Option<String>,
}

/// Sends the introspection query with the target's URL, headers and auth, and keeps the schema for later checks.
pub async fn fetch_graphql_schema(
    context: &Context,
    target: &SendTarget,
    environment: Option<&str>,
) -> Result<Arc<GraphqlSchema>> {
    let mut scope = context.sending_scope(environment, &[])?;
    let draft = draft_introspection(&scope, target)?;
    let mut pipeline = context.pipeline(&scope);
    let sent = send_draft(context, &mut pipeline, &mut scope, &draft).await?;
    let body = &sent.masked.body;
    if body.size() > MAX_INTROSPECTION {
        let message = format!("The schema is larger than the limit of {}.", bytes(MAX_INTROSPECTION));
        return Err(Error::new(Code::Limit, message).hint("Ask for single types with `__type` in send_request."));
    }
    let read = blocking(|| GraphqlSchema::read(&text::page(body, 0, usize::MAX / 2)?.text));
    let schema = read.map(Arc::new).map_err(|error| {
        Error::new(Code::Server, format!("The server answered with {}. {}", sent.exchange.status, error.message))
            .hint("Check the URL and the auth. If introspection is off, a person can save the schema in specs/.")
    })?;
    keep_schema(context.session()?, FetchedSchema { endpoint: endpoint(&scope, &draft), schema: schema.clone() });
    Ok(schema)
}

fn draft_introspection(scope: &Scope, target: &SendTarget) -> Result<Draft> {
    let mut draft = draft_send(scope, target, Overrides::default())?;
    let request = &mut draft.request;
    if request.mcp.is_some() {
        return Err(Error::usage("That is an MCP request.").hint("Name a request to a GraphQL endpoint."));
    }
    if request.graphql.is_none() {
        request.method = "POST".into();
        request.headers.retain(|header| !header.name.eq_ignore_ascii_case("content-type"));
    }
    request.graphql = Some(Graphql { query: INTROSPECTION.into(), ..Graphql::default() });
    request.body = None;
    request.upload = None;
    request.assertions.clear();
    request.captures.clear();
    draft.scripts.test.clear();
    Ok(draft)
}

fn keep_schema(session: &ToolSession, fetched: FetchedSchema) {
    let mut schemas = lock(&session.schemas);
    schemas.retain(|other| other.endpoint != fetched.endpoint);
    if schemas.len() == MAX_SCHEMAS {
        schemas.remove(0);
    }
    schemas.push(fetched);
}

/// Returns the schema that was fetched from an endpoint, or without one the latest.
fn fetched_schema(session: &ToolSession, endpoint: Option<&str>) -> Option<Arc<GraphqlSchema>> {
    let schemas = lock(&session.schemas);
    let fetched = schemas.iter().rfind(|fetched| endpoint.is_none_or(|endpoint| fetched.endpoint == endpoint))?;
    Some(fetched.schema.clone())
}

/// Returns the problems of an operation, and whether there was a schema to check it against.
pub async fn check_graphql(context: &Context, check: GraphqlCheck) -> Result<(Vec<GraphqlProblem>, bool)> {
    let scope = context.read("a GraphQL schema").await?.enter(check.environment.as_deref())?;
    let is_saved = check.path.is_some();
    let draft = draft_to_check(&scope, check)?;
    let endpoint = is_saved.then(|| endpoint(&scope, &draft));
    let fetched = fetched_schema(context.session()?, endpoint.as_deref());
    blocking(|| {
        let schema = match fetched {
            Some(schema) => Some(schema),
            None => saved_schema(&scope, &draft)?.map(Arc::new),
        };
        let problems = graphql_problems(&scope, &draft, schema.as_deref())?;
        Ok((problems, schema.is_some()))
    })
}

fn draft_to_check(scope: &Scope, check: GraphqlCheck) -> Result<Draft> {
    let target = check.path.map_or(SendTarget::Url(String::new()), SendTarget::Saved);
    let mut draft = draft_send(scope, &target, Overrides::default())?;
    let request = &mut draft.request;
    if let Some(query) = check.query {
        let schema = request.graphql.take().and_then(|saved| saved.schema);
        request.graphql = Some(Graphql { query, schema, ..Graphql::default() });
        request.body = None;
    }
    let Some(graphql) = &mut request.graphql else {
        return Err(Error::usage("There is no query to check.").hint("Give `query`, or a GraphQL request's `path`."));
    };
    if check.operation.is_some() {
        graphql.operation = check.operation;
    }
    if let Some(text) = check.variables {
        request.body = Some(Body { syntax: Syntax::Json, text });
    }
    Ok(draft)
}

/// Returns a request's URL up to the end of its path, by which a fetched schema is found again.
fn endpoint(scope: &Scope, draft: &Draft) -> String {
    draft.address(scope).map(|url| url[..url::Position::AfterPath].to_owned()).unwrap_or_default()
}

/// Reads the schema in the file that the request names, if it names one.
pub fn saved_schema(scope: &Scope, draft: &Draft) -> Result<Option<GraphqlSchema>> {
    let Some(file) = draft.request.graphql.as_ref().and_then(|graphql| graphql.schema.as_ref()) else {
        return Ok(None);
    };
    let unusable = |message| {
        Error::new(Code::InvalidFile, message).hint("Name a file in specs/, in SDL or as introspection JSON.")
    };
    let text =
        scope.workspace.root.read_text(file).map_err(|cause| unusable(format!("{file} cannot be read: {cause}.")))?;
    GraphqlSchema::read(&text).map(Some).map_err(|error| unusable(format!("{file}: {}", error.message)))
}

/// Checks a request's syntax, and with a schema all the rest. What has no value yet, or is secret, is left unchecked.
pub fn graphql_problems(scope: &Scope, draft: &Draft, schema: Option<&GraphqlSchema>) -> Result<Vec<GraphqlProblem>> {
    let Some(saved) = &draft.request.graphql else { return Ok(Vec::new()) };
    let mut variables = scope.variables(Some(draft));
    variables.hide_secrets();
    let mut operation = Value::Object(graphql_operation(&draft.request, saved, &mut Renderer::lenient(&variables))?);
    let values = operation.get_mut("variables").map_or(json!({}), Value::take);
    let query = operation["query"].as_str().unwrap_or_default();

    let syntax = syntax_problems(query);
    if syntax.iter().any(|problem| is_at_unfilled_variable(problem, query)) {
        return Ok(Vec::new());
    }
    let Some(schema) = schema else { return Ok(syntax) };
    let are_values_known = !values.to_string().contains("{{");
    Ok(schema.check(query, operation["operationName"].as_str(), are_values_known.then_some(&values)))
}

fn is_at_unfilled_variable(problem: &GraphqlProblem, query: &str) -> bool {
    let line = problem.line.and_then(|number| query.lines().nth(number - 1));
    line.is_some_and(|line| line.contains("{{"))
}
