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

const MAX_SCHEMAS: usize = 4;

const MAX_INTROSPECTION: u64 = 16_000_000;

pub struct GraphqlCheck {
    pub path: Option<String>,
    pub query: Option<String>,
    pub operation: Option<String>,
    /// JSON.
    pub variables: Option<String>,
    pub environment: Option<String>,
}

/// Sends the introspection query with the target's URL, headers and auth.
pub async fn fetch_graphql_schema(
    context: &Context,
    target: &SendTarget,
    environment: Option<&str>,
) -> Result<Arc<GraphqlSchema>> {
    let mut scope = context.sending_scope(environment, &[])?;
    let mut draft = draft_send(&scope, target, Overrides::default())?;
    let request = &mut draft.request;
    if request.mcp.is_some() {
        return Err(Error::usage("That is an MCP request.").hint("Name a request to a GraphQL endpoint."));
    }
    if request.graphql.is_none() {
        request.method = "POST".into();
        request.headers.retain(|header| !header.name.eq_ignore_ascii_case("content-type"));
    }
    request.graphql = Some(Graphql { query: INTROSPECTION.into(), ..Graphql::default() });
    (request.body, request.upload, request.assertions, request.captures) = Default::default();
    draft.scripts.test.clear();
    let sent = send_draft(context, &mut context.pipeline(&scope), &mut scope, &draft).await?;
    if sent.masked.body.size() > MAX_INTROSPECTION {
        let message = format!("The schema is larger than the limit of {}.", bytes(MAX_INTROSPECTION));
        return Err(Error::new(Code::Limit, message).hint("Ask for single types with `__type` in send_request."));
    }
    let schema =
        blocking(|| GraphqlSchema::read(&text::page(&sent.masked.body, 0, usize::MAX / 2)?.text)).map_err(|error| {
            Error::new(Code::Server, format!("The server answered with {}. {}", sent.exchange.status, error.message))
                .hint("Check the URL and the auth. If introspection is off, a person can save the schema in specs/.")
        })?;
    let (endpoint, schema, mut schemas) =
        (endpoint(&scope, &draft), Arc::new(schema), lock(&context.session()?.schemas));
    schemas.retain(|(other, _)| *other != endpoint);
    if schemas.len() == MAX_SCHEMAS {
        schemas.remove(0);
    }
    schemas.push((endpoint, schema.clone()));
    Ok(schema)
}

/// Also says whether there was a schema to check against.
pub async fn check_graphql(context: &Context, check: GraphqlCheck) -> Result<(Vec<GraphqlProblem>, bool)> {
    let scope = context.read("a GraphQL schema").await?.enter(check.environment.as_deref())?;
    let target = check.path.clone().map_or(SendTarget::Url(String::new()), SendTarget::Saved);
    let mut draft = draft_send(&scope, &target, Overrides::default())?;
    let request = &mut draft.request;
    if let Some(query) = check.query {
        let schema = request.graphql.take().and_then(|saved| saved.schema);
        (request.graphql, request.body) = (Some(Graphql { query, schema, ..Graphql::default() }), None);
    }
    let Some(operation) = request.graphql.as_mut().map(|graphql| &mut graphql.operation) else {
        return Err(Error::usage("There is no query to check.").hint("Give `query`, or a GraphQL request's `path`."));
    };
    *operation = check.operation.or(operation.take());
    request.body = check.variables.map(|text| Body { syntax: Syntax::Json, text }).or(request.body.take());

    let endpoint = check.path.map(|_| endpoint(&scope, &draft));
    let is_wanted = |(at, _): &&(String, _)| endpoint.as_ref().is_none_or(|wanted| wanted == at);
    let fetched = lock(&context.session()?.schemas).iter().rfind(is_wanted).map(|(_, schema)| Arc::clone(schema));
    blocking(|| {
        let schema = if fetched.is_some() { fetched } else { saved_schema(&scope, &draft)?.map(Arc::new) };
        Ok((graphql_problems(&scope, &draft, schema.as_deref())?, schema.is_some()))
    })
}

fn endpoint(scope: &Scope, draft: &Draft) -> String {
    draft.address(scope).map(|url| url[..url::Position::AfterPath].to_owned()).unwrap_or_default()
}

/// The one in the file that the request names, if it names one.
pub fn saved_schema(scope: &Scope, draft: &Draft) -> Result<Option<GraphqlSchema>> {
    let Some(file) = draft.request.graphql.as_ref().and_then(|it| it.schema.as_ref()) else { return Ok(None) };
    let unusable = |message| {
        Error::new(Code::InvalidFile, message).hint("Name a file in specs/, in SDL or as introspection JSON.")
    };
    let text =
        scope.workspace.root.read_text(file).map_err(|cause| unusable(format!("{file} cannot be read: {cause}.")))?;
    GraphqlSchema::read(&text).map(Some).map_err(|error| unusable(format!("{file}: {}", error.message)))
}

/// What has no value yet, or is secret, is left unchecked.
pub fn graphql_problems(scope: &Scope, draft: &Draft, schema: Option<&GraphqlSchema>) -> Result<Vec<GraphqlProblem>> {
    let Some(saved) = &draft.request.graphql else { return Ok(Vec::new()) };
    let mut variables = scope.variables(Some(draft));
    variables.veil_secrets();
    let mut operation = Value::Object(graphql_operation(&draft.request, saved, &mut Renderer::lenient(&variables))?);
    let values = operation.get_mut("variables").map_or(json!({}), Value::take);
    let query = operation["query"].as_str().unwrap_or_default();
    let has_gap = |problem: &GraphqlProblem| {
        problem.line.and_then(|line| query.lines().nth(line - 1)).is_some_and(|it| it.contains("{{"))
    };
    let syntax = syntax_problems(query);
    Ok(match schema {
        _ if syntax.iter().any(has_gap) => Vec::new(),
        None => syntax,
        Some(schema) => {
            let values = Some(&values).filter(|values| !values.to_string().contains("{{"));
            schema.check(query, operation["operationName"].as_str(), values)
        }
    })
}
