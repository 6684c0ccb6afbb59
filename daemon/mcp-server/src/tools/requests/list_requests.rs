//! The tool `list_requests`, which lists or searches the saved requests, a page at a time.

use echolot_ops as ops;
use echolot_proto::workspace::Severity;
use echolot_proto::{Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::SavedRequest;
use echolot_workspace::model::Kind;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::budget;
use crate::calls::ToolContext;
use crate::tools::output::{excerpt, without_empty};

pub(crate) const DESCRIPTION: &str = "Lists the saved requests with their path, method and URL. Start here.";

/// How many of the errors in the workspace's files are shown.
const MAX_PROBLEMS: usize = 5;
/// The characters of a result that are kept free for those errors.
const PROBLEM_ROOM: usize = 2_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// Only this folder.
    folder: Option<String>,
    /// Words to search for.
    query: Option<String>,
    /// From next_cursor.
    cursor: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let start = parse_cursor(arguments.cursor.as_deref())?;
    let tree = ops::requests::list_requests(&context.ops, arguments.folder.as_deref()).await?;
    let redactor = context.ops.redactor();
    let query = arguments.query.unwrap_or_default().to_lowercase();
    let found: Vec<_> = tree.requests.iter().filter(|saved| matches_query(saved, &query, &redactor)).collect();

    let described = found.iter().skip(start).map(|saved| describe_request(saved, &redactor));
    let page = budget::take_fitting(described, budget::CONTENT_ROOM - PROBLEM_ROOM);
    let end = start.saturating_add(page.len());
    let mut result = json!({"total": found.len(), "requests": page});
    if end < found.len() {
        result["next_cursor"] = end.to_string().into();
    }
    let errors = tree.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let problems: Vec<_> = errors.take(MAX_PROBLEMS).map(ToString::to_string).collect();
    if !problems.is_empty() {
        result["problems"] = problems.into();
    }
    Ok(result)
}

/// A cursor is the number of requests to skip.
fn parse_cursor(cursor: Option<&str>) -> Result<usize> {
    let Some(cursor) = cursor else { return Ok(0) };
    cursor.parse().map_err(|_| {
        Error::usage("That is not a cursor from this tool.").hint("Pass on `next_cursor` as it came, or leave it out.")
    })
}

/// Whether each word of `query`, which is in lower case, is somewhere in the request. Its texts are redacted first, so
/// that a query cannot guess at a credential in a file.
fn matches_query(saved: &SavedRequest, query: &str, redactor: &Redactor) -> bool {
    if query.trim().is_empty() {
        return true;
    }
    let request = &saved.request.value;
    let fields = [&saved.path, &request.name, &request.method, &request.url].into_iter().chain(&request.docs);
    let text: String = fields.map(|field| redactor.text(field).to_lowercase() + "\n").collect();
    query.split_whitespace().all(|word| text.contains(word))
}

fn describe_request(saved: &SavedRequest, redactor: &Redactor) -> Value {
    let request = &saved.request.value;
    let brief = |text: &str, max_length| (!text.is_empty()).then(|| excerpt(text, max_length, redactor));
    let first_line_of_docs = request.docs.as_deref().and_then(|docs| docs.trim().lines().next());
    without_empty(json!({
        "path": saved.path,
        "name": brief(&request.name, 200),
        "kind": (request.kind != Kind::Http).then(|| request.kind.name()),
        "method": brief(&request.method, 20),
        "url": brief(&request.url, 300),
        "mcp": super::describe_mcp_call(request),
        "docs": first_line_of_docs.and_then(|line| brief(line, 160)),
        "problem": saved.usable().err().map(|error| error.to_string()),
    }))
}
