//! The tool `list_requests`, which lists or searches the saved requests, a page at a time.

use std::collections::BTreeMap;

use echolot_ops as ops;
use echolot_ops::requests::RequestListing;
use echolot_proto::workspace::Severity;
use echolot_proto::{Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::SavedRequest;
use echolot_workspace::model::Kind;
use echolot_workspace::template::plain_address;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::budget;
use crate::calls::ToolContext;
use crate::tools::output::{excerpt, without_empty};

pub(crate) const DESCRIPTION: &str =
    "Searches or lists the saved requests. The best matches say what they take. Start here.";

/// How many of the errors in the workspace's files are shown.
const MAX_PROBLEMS: usize = 5;
/// How many matches of a search come at a time.
const MATCHES_PER_PAGE: usize = 5;
/// With more requests than this, the first answer is an overview of their folders.
const MAX_LISTED_AT_FIRST: usize = 30;
const MAX_FOLDERS_IN_OVERVIEW: usize = 60;
/// The bytes of a result that are kept free for those errors.
const PROBLEM_ROOM: usize = 2_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// Only this folder.
    folder: Option<String>,
    /// Such as: close issue.
    query: Option<String>,
    /// From next_cursor.
    cursor: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let start = parse_cursor(arguments.cursor.as_deref())?;
    let query = arguments.query.as_deref().filter(|query| !query.trim().is_empty());
    let RequestListing { tree, signatures } =
        ops::requests::list_requests(&context.ops, arguments.folder.as_deref(), query).await?;
    let found = &tree.requests;
    let redactor = context.ops.redactor();

    let is_first_look = query.is_none() && arguments.cursor.is_none() && found.len() > MAX_LISTED_AT_FIRST;
    let folders = if is_first_look { overview(found) } else { BTreeMap::new() };
    let page_length = match query {
        Some(_) => MATCHES_PER_PAGE,
        None if folders.len() > 1 => 0,
        None if is_first_look => MAX_LISTED_AT_FIRST,
        None => usize::MAX,
    };
    let described = found.iter().enumerate().skip(start).take(page_length).map(|(rank, saved)| {
        let mut described = describe_request(saved, &redactor);
        if let Some(signature) = signatures.get(rank) {
            described["takes"] = signature.summary().into();
        }
        described
    });
    let page = budget::take_fitting(described, context.budget().content - PROBLEM_ROOM);
    let end = start.saturating_add(page.len());
    let mut result = json!({"total": found.len(), "requests": page});
    if folders.len() > 1 {
        result["folders"] = json!(folders);
        result["hint"] = "Search with `query`, or list one `folder`.".into();
    }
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

/// How many requests each folder has, at the greatest depth at which the folders are few enough. If even the outermost
/// are too many, it has the largest of those.
fn overview(requests: &[SavedRequest]) -> BTreeMap<String, usize> {
    let counts_at = |depth: usize| {
        let mut counts = BTreeMap::new();
        for saved in requests {
            let folder = saved.path.rsplit_once('/').map_or(".", |(folder, _)| folder);
            *counts.entry(folder.split('/').take(depth).collect::<Vec<_>>().join("/")).or_insert(0) += 1;
        }
        counts
    };
    let mut counts = counts_at(1);
    let deepest = requests.iter().map(|saved| saved.path.matches('/').count()).max().unwrap_or(0);
    for deeper in (2..=deepest).map(counts_at) {
        if counts.len() > 1 && deeper.len() > MAX_FOLDERS_IN_OVERVIEW {
            break;
        }
        counts = deeper;
    }
    let mut largest = Vec::from_iter(counts);
    largest.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    largest.into_iter().take(MAX_FOLDERS_IN_OVERVIEW).collect()
}

fn describe_request(saved: &SavedRequest, redactor: &Redactor) -> Value {
    let request = &saved.request.value;
    let brief = |text: &str, max_length| (!text.is_empty()).then(|| excerpt(text, max_length, redactor));
    let first_line_of_docs = request.docs.as_deref().and_then(|docs| docs.trim().lines().next());
    // The URL of an imported request has a call for each of its parameters.
    let url = if request.spec_operation.is_some() { &plain_address(&request.url) } else { &request.url };
    without_empty(json!({
        "path": saved.path,
        "name": brief(&request.name, 200),
        "kind": (request.kind != Kind::Http).then(|| request.kind.name()),
        "method": brief(&request.method, 20),
        "url": brief(url, 300),
        "mcp": super::describe_mcp_call(request),
        "docs": first_line_of_docs.and_then(|line| brief(line, 160)),
        "problem": saved.usable().err().map(|error| error.to_string()),
    }))
}
