use echolot_common::blocking_if_large;
use echolot_ops as ops;
use echolot_ops::OpenedBody;
use echolot_ops::requests::SendOrder;
use echolot_proto::Result;
use echolot_proto::send::{Exchange, Pair};
use echolot_proto::text::{bytes, shorten};
use echolot_query::BodySource;
use echolot_query::outline;
use echolot_query::text;
use echolot_query::whole_json;
use echolot_request::Overrides;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::arguments::{NameValue, Text, pairs};
use crate::budget;
use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Sends one request, saved (path) or ad hoc (url), with {{variables}} and auth \
    filled in. Returns the status, checks, body and a handle. It may wait for a person's approval.";

const PREVIEW: usize = 2_000;
/// Indented JSON up to this size may still fit once it is compact.
const MAX_TRIED_WHOLE: u64 = 100_000;
const HEADER_ROOM: usize = 3_000;

/// Headers about the transport or for browsers, which say nothing about the API.
const NOISE: &[&str] = &[
    "alt-svc",
    "connection",
    "content-length",
    "content-security-policy",
    "date",
    "keep-alive",
    "nel",
    "permissions-policy",
    "referrer-policy",
    "report-to",
    "strict-transport-security",
    "transfer-encoding",
    "vary",
    "x-content-type-options",
    "x-frame-options",
    "x-xss-protection",
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A saved request.
    path: Option<String>,
    /// Or a URL, such as {{baseUrl}}/health.
    url: Option<String>,
    /// Overrides the method.
    method: Option<String>,
    /// Headers to add or replace.
    headers: Option<Vec<NameValue>>,
    /// Replaces the body, or GraphQL variables.
    body: Option<Text>,
    /// For this send only.
    variables: Option<Vec<NameValue>>,
    /// Another environment.
    environment: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let target = super::target(arguments.path, arguments.url)?;
    let overrides = Overrides {
        method: arguments.method,
        headers: pairs(arguments.headers.unwrap_or_default()),
        body: arguments.body.map(|text| text.0).filter(|text| !text.is_empty()),
    };
    let variables = pairs(arguments.variables.unwrap_or_default());
    let order = SendOrder { target, overrides, variables, environment: arguments.environment };
    let (exchange, body) = ops::requests::send_request(&context.call, order).await?;
    result(exchange, &body)
}

pub(crate) fn result(exchange: Exchange, body: &OpenedBody) -> Result<Value> {
    let Exchange { handle, status, time_ms, size, checks, headers, captured, warnings, mcp_error, .. } = exchange;
    let mut result = json!({"handle": handle, "status": status, "time_ms": time_ms, "size": size, "checks": checks});
    if let Some(kind) = mcp_error {
        result["mcp_error"] = kind.name().into();
    }
    result["headers"] = budget::shrink(&header_object(&headers), HEADER_ROOM);
    for (key, list) in [("captured", captured), ("warnings", warnings)].into_iter().filter(|(_, list)| !list.is_empty())
    {
        result[key] = list.into();
    }
    blocking_if_large(size, || add_body(&mut result, body, size))?;
    Ok(result)
}

pub(crate) fn header_object(headers: &[Pair]) -> Value {
    let mut object = Map::new();
    for Pair { name, value } in headers.iter().filter(|header| !NOISE.contains(&header.name.as_str())) {
        let value = Value::from(shorten(value, 1_000));
        match object.get_mut(name) {
            None => drop(object.insert(name.clone(), value)),
            Some(Value::Array(values)) => values.push(value),
            Some(first) => *first = json!([first, value]),
        }
    }
    object.into()
}

fn add_body(result: &mut Value, body: &OpenedBody, size: u64) -> Result<()> {
    if text::is_binary(body)? {
        result["body"] = Value::Null;
        result["cut"] = format!("The body is binary ({}), so it is not shown.", bytes(size)).into();
        return Ok(());
    }
    if body.size() <= MAX_TRIED_WHOLE {
        let as_text = || text::page(body, 0, usize::MAX / 2).map(|page| page.text.into());
        let whole = whole_json(body).or_else(|_| as_text())?;
        if budget::length(result) + budget::length(&whole) <= budget::CONTENT {
            result["body"] = whole;
            return Ok(());
        }
    }
    result["body"] = (text::page(body, 0, PREVIEW)?.text + "…").into();
    if let Some(outline) = outline(body) {
        result["outline"] = outline.into();
    }
    result["cut"] =
        format!("`body` is the start of {}. Read the rest with query_response and this handle.", bytes(size)).into();
    Ok(())
}
