//! The tool `query_response`, which reads a part of a stored response body.

use echolot_common::blocking;
use echolot_ops::{self as ops, OpenedBody};
use echolot_proto::Result;
use echolot_query::text;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::budget;
use crate::calls::ToolContext;
use crate::tools::body_query::{BodyQuery, ensure_text};

pub(crate) const DESCRIPTION: &str = "Reads a stored response body: a query's matches, or else a page.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The response's handle.
    handle: String,
    /// Such as $.items[0:5].name or $.items.length.
    jsonpath: Option<String>,
    /// A jq filter, such as .items | map(.price) | add.
    jq: Option<String>,
    /// Searches the text.
    regex: Option<String>,
    /// Matches to skip, or bytes without a query.
    offset: Option<u64>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let query = BodyQuery::of(arguments.jsonpath, arguments.jq, arguments.regex)?;
    let body = ops::history::open_response(&context.ops, &arguments.handle).await?;
    let offset = arguments.offset.unwrap_or(0);
    let room = context.budget().content;
    blocking(|| match query {
        Some(query) => query.answer(&body, usize::try_from(offset).unwrap_or(usize::MAX), room),
        None => text_page(&body, offset, room),
    })
}

/// As much of the body's text as fits in `room`, from the byte `offset` on.
fn text_page(body: &OpenedBody, offset: u64, room: usize) -> Result<Value> {
    ensure_text(body)?;
    // Escaping makes most texts a little longer, and some several times as long.
    let mut length = room * 7 / 9;
    loop {
        let page = text::page(body, offset, length)?;
        let mut result = json!({"offset": offset, "text": page.text});
        if let Some(next) = page.next {
            result["next_offset"] = next.into();
        }
        if budget::json_length(&result) <= room {
            return Ok(result);
        }
        length /= 2;
    }
}
