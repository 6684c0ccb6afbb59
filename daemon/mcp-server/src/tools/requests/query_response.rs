//! The tool `query_response`, which reads a part of a stored response body.

use echolot_common::blocking;
use echolot_ops::{self as ops, OpenedBody};
use echolot_proto::text::count;
use echolot_proto::{Code, Error, Result};
use echolot_query::{JsonPath, MatchWindow, QueryMatches, outline, text};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::budget;
use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Reads part of a stored response body of any size: the matches of one query, \
    or else a page of its text.";

/// The memory for a query's matches. It is enough to build more values than a result can hold, however small they are.
const MATCH_MEMORY: usize = 2_000_000;
/// The length of a page of text, unless escaping makes that too long for a result.
const PAGE_LENGTH: usize = 14_000;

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
    let body = ops::history::open_response(&context.ops, &arguments.handle).await?;
    blocking(|| query_body(&body, arguments))
}

fn query_body(body: &OpenedBody, arguments: Arguments) -> Result<Value> {
    if text::is_binary(body)? {
        return Err(Error::new(Code::Unsupported, "The body is binary, and only text can be read."));
    }
    let offset = arguments.offset.unwrap_or(0);
    let window = MatchWindow { skip: usize::try_from(offset).unwrap_or(usize::MAX), memory: MATCH_MEMORY };
    let matches = match (arguments.jsonpath, arguments.jq, arguments.regex) {
        (None, None, None) => return text_page(body, offset),
        (Some(path), None, None) => JsonPath::parse(&path)?.select(body, window)?,
        (None, Some(filter), None) => body.jq(&filter, window)?,
        (None, None, Some(pattern)) => text::search(body, &text::regex(&pattern)?, window)?,
        _ => return Err(Error::usage("Give only one of `jsonpath`, `jq` and `regex`.")),
    };
    Ok(describe_matches(matches, window.skip, body))
}

/// As much of the body's text as fits, from the byte `offset` on.
fn text_page(body: &OpenedBody, offset: u64) -> Result<Value> {
    let mut length = PAGE_LENGTH;
    loop {
        let page = text::page(body, offset, length)?;
        let mut result = json!({"offset": offset, "text": page.text});
        if let Some(next) = page.next {
            result["next_offset"] = next.into();
        }
        // Escaping makes some texts several times as long.
        if budget::json_length(&result) <= budget::CONTENT_ROOM {
            return Ok(result);
        }
        length /= 2;
    }
}

/// The matches that fit, and how to get the others. `skipped` is the number of matches before these.
fn describe_matches(matches: QueryMatches, skipped: usize, body: &OpenedBody) -> Value {
    let QueryMatches { kept, count: total, last_is_partial } = matches;
    let kept_count = kept.len();
    let mut shown = budget::take_fitting(kept, budget::CONTENT_ROOM);
    // A partial match is left for the next page, unless it is the only one.
    if last_is_partial && shown.len() == kept_count && kept_count > 1 {
        shown.pop();
    }
    let mut notes = Vec::new();
    let only_match_is_partial = last_is_partial && kept_count == 1;
    if let [only] = &mut shown[..]
        && (only_match_is_partial || budget::json_length(only) > budget::CONTENT_ROOM)
    {
        *only = budget::shrink(only, budget::CONTENT_ROOM);
        notes.push("This match is too large, so only its beginning is shown. Query a part of it.".to_owned());
    }

    let end = skipped.saturating_add(shown.len());
    let mut result = json!({"count": total, "matches": shown});
    if total.is_none_or(|total| end < total) {
        result["next_offset"] = end.into();
        let more = match total {
            Some(total) => count(total - end, "more result"),
            None => "More results".to_owned(),
        };
        notes.push(format!("{more} did not fit. Narrow the query, or repeat it with `offset`: {end}."));
    }
    if !notes.is_empty() {
        result["cut"] = notes.join(" ").into();
    }
    // An outline of what the body has helps more than the word that nothing matched.
    if total == Some(0)
        && let Some(outline) = outline(body)
    {
        result["outline"] = outline.into();
    }
    result
}
