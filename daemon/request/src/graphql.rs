//! Puts a GraphQL request's query and variables into its body or its URL.

use std::sync::LazyLock;

use echolot_http::OutgoingRequest;
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::{Graphql, Request};
use echolot_workspace::template::{Renderer, Syntax, encode_component};
use regex::Regex;
use serde_json::{Map, Value};

/// A `{{name}}` that stands for a whole value, as it does while a run is planned.
static AWAITED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([:\[,]\s*)(\{\{[\w .:-]+\}\})").expect("a constant pattern"));

/// The members of a posted operation.
pub fn graphql_operation(request: &Request, graphql: &Graphql, renderer: &mut Renderer) -> Result<Map<String, Value>> {
    // GraphQL escapes its strings as JSON does.
    let mut members = Map::from_iter([("query".into(), renderer.render(&graphql.query, Syntax::Json)?.into())]);
    if let Some(name) = &graphql.operation {
        members.insert("operationName".into(), renderer.render(name.trim(), Syntax::Text)?.into());
    }
    if let Some(body) = &request.body {
        let text = renderer.render(&body.text, Syntax::Json)?;
        let parsed = serde_json::from_str(&text)
            .or_else(|cause| serde_json::from_str(&AWAITED.replace_all(&text, "$1\"$2\"")).map_err(|_| cause));
        let variables = parsed.map_err(|cause| {
            Error::new(Code::Unresolved, format!("The GraphQL variables are not a JSON object: {cause}."))
                .hint(r#"Write them as in {"id": "{{id}}", "first": 5}."#)
        })?;
        members.insert("variables".into(), Value::Object(variables));
    }
    Ok(members)
}

pub fn put_graphql(operation: Map<String, Value>, outgoing: &mut OutgoingRequest) {
    if outgoing.header("accept").is_none() {
        outgoing.headers.push(Pair::new("Accept", "application/graphql-response+json, application/json"));
    }
    if outgoing.method != "GET" {
        if outgoing.header("content-type").is_none() {
            outgoing.headers.push(Pair::new("Content-Type", "application/json"));
        }
        outgoing.body = Some(Value::Object(operation).to_string());
        return;
    }
    let fields = operation.iter().map(|(name, value)| {
        format!("{name}={}", encode_component(&value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
    });
    let own = outgoing.url.query().filter(|query| !query.is_empty()).map(str::to_owned);
    outgoing.url.set_query(Some(&own.into_iter().chain(fields).collect::<Vec<_>>().join("&")));
}
