use std::sync::Arc;

use echolot_graphql::{INTROSPECTION, Problem, Schema};
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_query::{Source, text};
use echolot_workspace::model::{Body, Graphql};
use echolot_workspace::template::Syntax;

use crate::gate::Sender;
use crate::scope::Scope;
use crate::send::{self, Draft};
use crate::{Call, Overrides, Target, blocking, graphql, lock};

const MAX_SCHEMAS: usize = 4;
const MAX_INTROSPECTION: u64 = 16_000_000;

/// The schemas that a connection has fetched, each with its endpoint. The latest comes last.
pub(super) type Schemas = Vec<(String, Arc<Schema>)>;

pub struct GraphqlCheck {
    pub path: Option<String>,
    pub query: Option<String>,
    pub operation: Option<String>,
    /// JSON.
    pub variables: Option<String>,
    pub environment: Option<String>,
}

impl Call {
    /// Sends the introspection query with the target's URL, headers and auth.
    pub async fn fetch_graphql_schema(&self, target: &Target, environment: Option<&str>) -> Result<Arc<Schema>> {
        let mut scope = self.sending_scope(environment, &[])?;
        let mut draft = Draft::new(&scope, target, Overrides::default(), false)?;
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
        let sent = send::send(&self.agent.engine, Sender::Agent(self), &mut scope, &draft, self.kept_captures()).await;
        self.agent.keep_cookies();
        let sent = sent?;
        if sent.body.size() > MAX_INTROSPECTION {
            let message = format!("The schema is larger than the limit of {}.", bytes(MAX_INTROSPECTION));
            return Err(Error::new(Code::Limit, message).hint("Ask for single types with `__type` in send_request."));
        }
        let schema = blocking(|| Schema::read(&text::page(&sent.body, 0, usize::MAX / 2)?.text)).map_err(|error| {
            Error::new(Code::Server, format!("The server answered with {}. {}", sent.exchange.status, error.message))
                .hint("Check the URL and the auth. If introspection is off, a person can save the schema in specs/.")
        })?;
        let (endpoint, schema, mut schemas) = (endpoint(&scope, &draft), Arc::new(schema), lock(&self.agent.schemas));
        schemas.retain(|(other, _)| *other != endpoint);
        if schemas.len() == MAX_SCHEMAS {
            schemas.remove(0);
        }
        schemas.push((endpoint, schema.clone()));
        Ok(schema)
    }

    /// Also says whether there was a schema to check against.
    pub async fn check_graphql(&self, check: GraphqlCheck) -> Result<(Vec<Problem>, bool)> {
        let scope = self.read("a GraphQL schema").await?.enter(check.environment.as_deref())?;
        let target = check.path.clone().map_or(Target::Url(String::new()), Target::Saved);
        let mut draft = Draft::new(&scope, &target, Overrides::default(), false)?;
        let request = &mut draft.request;
        if let Some(query) = check.query {
            let schema = request.graphql.take().and_then(|saved| saved.schema);
            (request.graphql, request.body) = (Some(Graphql { query, schema, ..Graphql::default() }), None);
        }
        let Some(operation) = request.graphql.as_mut().map(|graphql| &mut graphql.operation) else {
            return Err(
                Error::usage("There is no query to check.").hint("Give `query`, or a GraphQL request's `path`.")
            );
        };
        *operation = check.operation.or(operation.take());
        request.body = check.variables.map(|text| Body { syntax: Syntax::Json, text }).or(request.body.take());

        let endpoint = check.path.map(|_| endpoint(&scope, &draft));
        let is_wanted = |(at, _): &&(String, _)| endpoint.as_ref().is_none_or(|wanted| wanted == at);
        let fetched = lock(&self.agent.schemas).iter().rfind(is_wanted).map(|(_, schema)| Arc::clone(schema));
        blocking(|| {
            let schema = if fetched.is_some() { fetched } else { graphql::saved_schema(&scope, &draft)?.map(Arc::new) };
            Ok((graphql::problems(&scope, &draft, schema.as_deref())?, schema.is_some()))
        })
    }
}

fn endpoint(scope: &Scope, draft: &Draft) -> String {
    draft.address(scope).map(|url| url[..url::Position::AfterPath].to_owned()).unwrap_or_default()
}
