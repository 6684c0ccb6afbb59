//! Tells what an HTTP request asks its server to do, by what will really go out.

mod graphql;

use echolot_http::OutgoingRequest;
use serde_json::Value;

use crate::draft::Draft;
use crate::scope::Scope;
use graphql::graphql_intents;

const OVERRIDE_HEADERS: [&str; 3] = ["x-http-method-override", "x-http-method", "x-method-override"];

/// One thing that a request asks for. It has several if it names several methods, or several GraphQL fields.
pub enum HttpIntent {
    /// A method in upper case: the request's own, or one that a header or a field asks for.
    Method(String),
    GraphqlQuery,
    /// A field of a mutation or a subscription, in words.
    GraphqlChange(String),
    /// The request goes to a GraphQL endpoint, and its operation cannot be told.
    GraphqlUnknown,
}

impl HttpIntent {
    pub fn only_reads(&self) -> bool {
        match self {
            Self::Method(method) => matches!(method.as_str(), "GET" | "HEAD" | "OPTIONS"),
            Self::GraphqlQuery => true,
            Self::GraphqlChange(_) | Self::GraphqlUnknown => false,
        }
    }
}

/// All that the request asks for. Many frameworks let a header or a `_method` field say which method is meant.
pub fn intents(scope: &Scope, draft: &Draft, request: &OutgoingRequest) -> Vec<HttpIntent> {
    let own = graphql_intents(scope, draft, request);
    let mut intents = own.unwrap_or_else(|| vec![HttpIntent::Method(request.method.clone())]);
    for method in method_overrides(request) {
        intents.push(HttpIntent::Method(method.trim().to_uppercase()));
    }
    intents
}

/// Whether an HTTP request changes nothing.
pub fn is_read(scope: &Scope, draft: &Draft, request: &OutgoingRequest) -> bool {
    intents(scope, draft, request).iter().all(HttpIntent::only_reads)
}

/// Whether sending it again would change nothing. Only its server could say that of an MCP call.
pub fn only_reads(scope: &Scope, draft: &Draft) -> bool {
    let request = draft.sketch(scope).filter(|_| !draft.is_mcp());
    request.is_some_and(|it| is_read(scope, draft, &it.outgoing))
}

fn method_overrides(request: &OutgoingRequest) -> Vec<String> {
    let mut methods = Vec::new();
    for header in &request.headers {
        if OVERRIDE_HEADERS.contains(&header.name.to_lowercase().replace('_', "-").as_str()) {
            methods.push(header.value.clone());
        }
    }
    let body = request.body.as_deref().unwrap_or_default();
    for (name, value) in request.url.query_pairs().chain(url::form_urlencoded::parse(body.as_bytes())) {
        if name == "_method" {
            methods.push(value.into_owned());
        }
    }
    if body.contains("method")
        && let Ok(json) = serde_json::from_str::<Value>(body)
        && let Some(method) = json["_method"].as_str()
    {
        methods.push(method.to_owned());
    }
    methods.extend(method_parts(body));
    methods
}

/// The values of a multipart body's parts that are named `_method`.
fn method_parts(body: &str) -> impl Iterator<Item = String> {
    let starts = ["name=\"_method\"", "name=_method"].into_iter().flat_map(|name| body.split(name).skip(1));
    starts.filter_map(|part| part.lines().skip(1).skip_while(|line| !line.is_empty()).nth(1)).map(str::to_owned)
}
