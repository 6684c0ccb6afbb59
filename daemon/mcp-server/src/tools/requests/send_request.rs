//! The tool `send_request`, which sends one saved or ad hoc request, once or for each of several values.

use echolot_common::blocking;
use echolot_ops::requests::{SendOrder, ToolResponse};
use echolot_ops::{self as ops, FileOrder, Overrides};
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::exit::ToolReply;
use crate::tools::arguments::{NameValue, Object, Text, pairs};
use crate::tools::body_query::BodyQuery;
use crate::tools::exchange_result::{add_content, body_within, describe_head, exchange_reply};
use crate::tools::output::without_empty;

pub(crate) const DESCRIPTION: &str = "Sends a saved (path) or ad hoc (url) request, with {{variables}} and auth \
    filled in. It may wait for a person's approval.";

const MAX_SENDS: usize = 50;
/// Among several sends without a query, only a body up to this size is shown.
const MAX_UNASKED_BODY: usize = 300;
/// The bytes that one of several results takes beside its content.
const HEAD_ROOM: usize = 100;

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
    /// Its parameters.
    variables: Option<Vec<NameValue>>,
    /// Uploads.
    files: Option<Vec<File>>,
    /// Sends once per object, such as {"id":7,"body":{}}. Stops at a failure.
    each: Option<Vec<Object>>,
    /// Reads up to so many pages (max 50) as one body.
    pages: Option<usize>,
    /// Returns only this of the body.
    jq: Option<String>,
    /// Or this.
    jsonpath: Option<String>,
    /// Another environment.
    environment: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct File {
    /// Its field. In a JSON body it goes as Base64.
    name: Option<String>,
    /// In your project.
    path: Option<String>,
    /// Or its text.
    content: Option<String>,
    /// Or its bytes.
    base64: Option<String>,
    /// Its name.
    filename: Option<String>,
    /// Its type.
    content_type: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<ToolReply> {
    let query = BodyQuery::of(arguments.jsonpath, arguments.jq, None)?;
    let order = SendOrder {
        target: super::send_target(arguments.path, arguments.url)?,
        overrides: Overrides {
            method: arguments.method,
            headers: pairs(arguments.headers.unwrap_or_default()),
            body: arguments.body.map(|text| text.0).filter(|text| !text.is_empty()),
            files: Vec::new(),
        },
        variables: pairs(arguments.variables.unwrap_or_default()),
        files: arguments.files.into_iter().flatten().map(FileOrder::from).collect(),
        environment: arguments.environment,
        max_pages: arguments.pages.unwrap_or(1),
    };
    match arguments.each {
        Some(rows) => Box::pin(send_each(context, &order, rows, query.as_ref())).await,
        None => exchange_reply(context, ops::requests::send_request(&context.ops, order).await?, query.as_ref()),
    }
}

/// Sends the request for one row after another, each through the gate. The reply has all that was sent, also if a later
/// row fails.
async fn send_each(
    context: &ToolContext,
    shared: &SendOrder,
    rows: Vec<Object>,
    query: Option<&BodyQuery>,
) -> Result<ToolReply> {
    let total = rows.len();
    if total > MAX_SENDS {
        return Err(Error::new(Code::Limit, format!("`each` has {total} objects, and one call sends {MAX_SENDS}."))
            .hint("Nothing was sent. Give them in several calls."));
    }
    // Neither must fall back on the request's defaults, which name another item than the agent has in mind.
    if rows.is_empty() || rows.iter().any(|Object(row)| row.values().any(Value::is_null)) {
        return Err(Error::usage("`each` is empty or has a null, so nothing was sent.")
            .hint("Leave out what has no value. For a single send, leave `each` out."));
    }
    let room = (context.budget().content / total).saturating_sub(HEAD_ROOM);
    let mut results = Vec::new();
    let mut warnings = Vec::new();
    let mut is_error = false;
    for row in rows {
        let response = match ops::requests::send_request(&context.ops, order_for(shared, row)).await {
            Ok(response) => response,
            Err(error) if results.is_empty() => return Err(error),
            Err(error) => {
                results.push(json!({"error": error}));
                is_error = true;
                break;
            }
        };
        results.push(describe_one_of_many(&response, query, room)?);
        context.report_progress(format!("{} of {total}: {}", results.len(), response.exchange.status));
        let has_passed = response.exchange.passed();
        warnings.extend(response.exchange.warnings);
        if !has_passed {
            break;
        }
    }
    warnings.sort();
    warnings.dedup();
    let stopped = (results.len() < total).then(|| {
        format!("Number {} has failed, so the {} after it were not sent.", results.len(), total - results.len())
    });
    let value = without_empty(json!({"results": results, "stopped": stopped, "warnings": warnings}));
    Ok(ToolReply { value, is_error, is_content: false })
}

fn order_for(shared: &SendOrder, Object(row): Object) -> SendOrder {
    let mut order = shared.clone();
    for (name, value) in row {
        let Text(text) = value.into();
        if name == "body" {
            order.overrides.body = Some(text);
        } else {
            order.variables.push(Pair::new(name, text));
        }
    }
    order
}

/// A short result. A long body is left to its handle, unless it tells of a failure.
fn describe_one_of_many(response: &ToolResponse, query: Option<&BodyQuery>, room: usize) -> Result<Value> {
    let mut result = without_empty(describe_head(response));
    if let Some(members) = result.as_object_mut() {
        members.retain(|name, _| !["time_ms", "size", "headers", "warnings"].contains(&name.as_str()));
    }
    if query.is_some() || !response.exchange.passed() {
        add_content(&mut result, response, query, room.max(MAX_UNASKED_BODY))?;
    } else if let Some(body) = blocking(|| body_within(&response.body, room.min(MAX_UNASKED_BODY)))? {
        result["body"] = body;
    }
    Ok(result)
}

impl From<File> for FileOrder {
    fn from(File { name, path, content, base64, filename, content_type }: File) -> Self {
        Self { name, path, content, base64, filename, content_type }
    }
}
