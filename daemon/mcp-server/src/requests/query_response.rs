use echolot_common::blocking;
use echolot_ops as ops;
use echolot_ops::OpenedBody;
use echolot_proto::text::count;
use echolot_proto::{Code, Error, Result};
use echolot_query::JsonPath;
use echolot_query::MatchWindow;
use echolot_query::QueryMatches;
use echolot_query::outline;
use echolot_query::text;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::budget;
use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Reads part of a stored response body of any size: the matches of one query, \
    or else a page of its text.";

/// Enough to build more values than a result can hold, however small they are.
const MEMORY: usize = 2_000_000;
const PAGE: usize = 14_000;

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
    let body = ops::history::open_response(&context.call, &arguments.handle).await?;
    let offset = arguments.offset.unwrap_or(0);
    let window = MatchWindow { skip: usize::try_from(offset).unwrap_or(usize::MAX), memory: MEMORY };
    blocking(|| {
        if text::is_binary(&body)? {
            return Err(Error::new(Code::Unsupported, "The body is binary, and only text can be read."));
        }
        let matches = match (arguments.jsonpath, arguments.jq, arguments.regex) {
            (None, None, None) => return page(&body, offset),
            (Some(path), None, None) => JsonPath::parse(&path)?.select(&body, window)?,
            (None, Some(filter), None) => body.jq(&filter, window)?,
            (None, None, Some(pattern)) => text::search(&body, &text::regex(&pattern)?, window)?,
            _ => return Err(Error::usage("Give only one of `jsonpath`, `jq` and `regex`.")),
        };
        Ok(present(matches, window.skip, &body))
    })
}

fn page(body: &OpenedBody, offset: u64) -> Result<Value> {
    let mut length = PAGE;
    loop {
        let page = text::page(body, offset, length)?;
        let mut result = json!({"offset": offset, "text": page.text});
        if let Some(next) = page.next {
            result["next_offset"] = next.into();
        }
        // Escaping makes some texts several times as long.
        if budget::length(&result) <= budget::CONTENT {
            return Ok(result);
        }
        length /= 2;
    }
}

fn present(
    QueryMatches { kept, count: total, last_is_partial }: QueryMatches,
    skipped: usize,
    body: &OpenedBody,
) -> Value {
    let built = kept.len();
    let mut shown = budget::take_fitting(kept, budget::CONTENT);
    let mut notes = Vec::new();
    if last_is_partial && shown.len() == built && built > 1 {
        shown.pop();
    }
    if let [only] = &mut shown[..]
        && (budget::length(only) > budget::CONTENT || (last_is_partial && built == 1))
    {
        *only = budget::shrink(only, budget::CONTENT);
        notes.push("This match is too large, so only its beginning is shown. Query a part of it.".to_owned());
    }
    let end = skipped.saturating_add(shown.len());
    let mut result = json!({"count": total, "matches": shown});
    if total.is_none_or(|total| end < total) {
        result["next_offset"] = end.into();
        let more = total.map_or_else(|| "More results".to_owned(), |total| count(total - end, "more result"));
        notes.push(format!("{more} did not fit. Narrow the query, or repeat it with `offset`: {end}."));
    }
    if !notes.is_empty() {
        result["cut"] = notes.join(" ").into();
    }
    // What is there helps more than that nothing matched.
    if let Some(outline) = (total == Some(0)).then(|| outline(body)).flatten() {
        result["outline"] = outline.into();
    }
    result
}
