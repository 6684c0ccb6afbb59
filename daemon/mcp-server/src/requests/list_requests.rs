use echolot_ops as ops;
use echolot_proto::text::shorten;
use echolot_proto::workspace::Severity;
use echolot_proto::{Error, Result};
use echolot_workspace::SavedRequest;
use echolot_workspace::model::Kind;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::without_empty;
use crate::budget;
use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Lists the saved requests with their path, method and URL. Start here.";

const MAX_PROBLEMS: usize = 5;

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
    let start: usize = arguments.cursor.as_deref().unwrap_or("0").parse().map_err(|_| {
        Error::usage("That is not a cursor from this tool.").hint("Pass on `next_cursor` as it came, or leave it out.")
    })?;
    let tree = ops::requests::list_requests(&context.call, arguments.folder.as_deref()).await?;
    // Texts are redacted before they are searched or cut, so that a query cannot guess at a credential in a file.
    let redactor = context.call.redactor();
    let query = arguments.query.unwrap_or_default().to_lowercase();
    let matches = |saved: &&SavedRequest| {
        let request = &saved.request.value;
        let fields = [&saved.path, &request.name, &request.method, &request.url].into_iter().chain(&request.docs);
        let text = || fields.map(|field| redactor.text(field).to_lowercase() + "\n").collect::<String>();
        query.trim().is_empty()
            || Some(text()).is_some_and(|text| query.split_whitespace().all(|word| text.contains(word)))
    };
    let describe = |saved: &&SavedRequest| {
        let request = &saved.request.value;
        let brief = |text: &str, limit| (!text.is_empty()).then(|| shorten(&redactor.text(text), limit));
        without_empty(json!({
            "path": saved.path,
            "name": brief(&request.name, 200),
            "kind": (request.kind != Kind::Http).then(|| request.kind.name()),
            "method": brief(&request.method, 20),
            "url": brief(&request.url, 300),
            "mcp": super::describe_call(request),
            "docs": request.docs.as_deref().and_then(|docs| brief(docs.trim().lines().next()?, 160)),
            "problem": saved.usable().err().map(|error| error.to_string()),
        }))
    };

    let found: Vec<_> = tree.requests.iter().filter(matches).collect();
    let page = budget::take_fitting(found.iter().skip(start).map(describe), budget::CONTENT - 2_000);
    let end = start.saturating_add(page.len());
    let mut result = json!({"total": found.len(), "requests": page});
    if end < found.len() {
        result["next_cursor"] = end.to_string().into();
    }
    let problems = tree.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let problems: Vec<_> = problems.take(MAX_PROBLEMS).map(ToString::to_string).collect();
    if !problems.is_empty() {
        result["problems"] = problems.into();
    }
    Ok(result)
}
