//! The tool `list_history`, which searches the past exchanges, a page at a time.

use echolot_history::HistoryEntry;
use echolot_ops as ops;
use echolot_proto::Result;
use echolot_redact::Redactor;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::budget;
use crate::calls::ToolContext;
use crate::tools::output::{excerpt, without_empty};

pub(crate) const DESCRIPTION: &str = "Lists what was sent, newest first, with handles for query_response.";

const DEFAULT_LIMIT: u32 = 20;
const MAX_LIMIT: u32 = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// Text in the method, URL, path or sender.
    query: Option<String>,
    /// Default 20, at most 100.
    limit: Option<u32>,
    /// From next_cursor.
    cursor: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let limit = arguments.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
    let query = arguments.query.unwrap_or_default();
    // One entry beyond the limit tells whether there is a next page.
    let entries = ops::history::search_history(&context.ops, &query, arguments.cursor.as_deref(), limit + 1).await?;
    let redactor = context.ops.redactor();
    let described = entries.iter().take(limit as usize).map(|entry| describe_entry(entry, &redactor));
    let page = budget::take_fitting(described, context.budget().content);
    let mut result = json!({"history": page});
    if page.len() < entries.len() {
        let last_shown = &entries[page.len() - 1];
        result["next_cursor"] = last_shown.id.clone().into();
    }
    Ok(result)
}

fn describe_entry(entry: &HistoryEntry, redactor: &Redactor) -> Value {
    let record = &entry.record;
    without_empty(json!({
        "handle": entry.id,
        "at": record.started(),
        "by": record.sender,
        "environment": record.environment,
        "path": record.path,
        "method": record.method,
        "url": excerpt(&record.url, 300, redactor),
        "called": record.subject,
        "status": record.status,
        "mcp_error": record.mcp_error,
        "error": record.error,
        "time_ms": record.time_ms,
        "size": record.size,
    }))
}
