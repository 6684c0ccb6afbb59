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
static AWAITED_VALUE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([:\[,]\s*)(\{\{[\w .:-]+\}\})").expect("a constant pattern"));

/// Renders the members of an operation as it is posted: `query`, `operationName` and `variables`.
pub fn graphql_operation(request: &Request, graphql: &Graphql, renderer: &mut Renderer) -> Result<Map<String, Value>> {
    // GraphQL escapes its strings as JSON does.
    let query = renderer.render(&graphql.query, Syntax::Json)?;
    let mut members = Map::new();
    members.insert("query".into(), query.into());
    if let Some(name) = &graphql.operation {
        members.insert("operationName".into(), renderer.render(name.trim(), Syntax::Text)?.into());
    }
    if let Some(body) = &request.body {
        let text = renderer.render(&body.text, Syntax::Json)?;
        members.insert("variables".into(), Value::Object(parse_variables(&text)?));
    }
    Ok(members)
}

fn parse_variables(text: &str) -> Result<Map<String, Value>> {
    let cause = match serde_json::from_str(text) {
        Ok(variables) => return Ok(variables),
        Err(cause) => cause,
    };
    let with_quoted_names = AWAITED_VALUE.replace_all(text, "$1\"$2\"");
    serde_json::from_str(&with_quoted_names).map_err(|_| {
        Error::new(Code::Unresolved, format!("The GraphQL variables are not a JSON object: {cause}."))
            .hint(r#"Write them as in {"id": "{{id}}", "first": 5}."#)
    })
}

/// Puts an operation into the query of a GET, or into the body of any other request.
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
    let mut fields = Vec::new();
    if let Some(query) = outgoing.url.query().filter(|query| !query.is_empty()) {
        fields.push(query.to_owned());
    }
    for (name, value) in operation {
        let text = match value {
            Value::String(text) => text,
            other => other.to_string(),
        };
        fields.push(format!("{name}={}", encode_component(&text)));
    }
    outgoing.url.set_query(Some(&fields.join("&")));
}
