use echolot_history::Entry;
use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::text::shorten;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::without_empty;
use crate::budget;
use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Lists what was sent from this workspace, newest first, with handles for \
    query_response.";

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
    let entries = ops::history::search_history(
        &context.call,
        &arguments.query.unwrap_or_default(),
        arguments.cursor.as_deref(),
        limit + 1,
    )
    .await?;
    let redactor = context.call.redactor();
    let describe = |Entry { id, record }: &Entry| {
        without_empty(json!({
            "handle": id,
            "at": record.started(),
            "by": record.sender,
            "environment": record.environment,
            "path": record.path,
            "method": record.method,
            "url": shorten(&redactor.text(&record.url), 300),
            "called": record.subject,
            "status": record.status,
            "mcp_error": record.mcp_error,
            "error": record.error,
            "time_ms": record.time_ms,
            "size": record.size,
        }))
    };
    let page = budget::take_fitting(entries.iter().take(limit as usize).map(describe), budget::CONTENT);
    let next = (page.len() < entries.len()).then(|| entries[page.len() - 1].id.clone());
    let mut result = json!({"history": page});
    if let Some(next) = next {
        result["next_cursor"] = next.into();
    }
    Ok(result)
}
