//! A query on a response's body, which a send and `query_response` both take.

use echolot_ops::OpenedBody;
use echolot_proto::text::count;
use echolot_proto::{Code, Error, Result};
use echolot_query::{JsonPath, MatchWindow, QueryMatches, outline, text};
use regex::bytes::Regex;
use serde_json::{Value, json};

use crate::budget;

/// The memory for a query's matches. It is enough to build more values than a result can hold, however small they are.
const MATCH_MEMORY: usize = 2_000_000;

pub(crate) enum BodyQuery {
    JsonPath(JsonPath),
    Jq(String),
    Regex(Regex),
}

impl BodyQuery {
    /// The query that at most one of these arguments gives.
    pub fn of(jsonpath: Option<String>, jq: Option<String>, regex: Option<String>) -> Result<Option<Self>> {
        Ok(match (jsonpath, jq, regex) {
            (None, None, None) => None,
            (Some(path), None, None) => Some(Self::JsonPath(JsonPath::parse(&path)?)),
            (None, Some(filter), None) => Some(Self::Jq(filter)),
            (None, None, Some(pattern)) => Some(Self::Regex(text::regex(&pattern)?)),
            _ => return Err(Error::usage("Give only one of `jsonpath`, `jq` and `regex`.")),
        })
    }

    /// The matches after the first `skip` that fit in `room`, with their count.
    pub fn answer(&self, body: &OpenedBody, skip: usize, room: usize) -> Result<Value> {
        ensure_text(body)?;
        let window = MatchWindow { skip, memory: MATCH_MEMORY };
        let matches = match self {
            Self::JsonPath(path) => path.select(body, window)?,
            Self::Jq(filter) => body.jq(filter, window)?,
            Self::Regex(pattern) => text::search(body, pattern, window)?,
        };
        Ok(describe_matches(matches, skip, body, room))
    }
}

pub(super) fn ensure_text(body: &OpenedBody) -> Result<()> {
    if text::is_binary(body)? {
        return Err(Error::new(Code::Unsupported, "The body is binary, and only text can be read."));
    }
    Ok(())
}

/// The matches that fit, and how to get the others. `skipped` is the number of matches before these.
fn describe_matches(matches: QueryMatches, skipped: usize, body: &OpenedBody, room: usize) -> Value {
    let QueryMatches { kept, count: total, last_is_partial } = matches;
    let kept_count = kept.len();
    let mut shown = budget::take_fitting(kept, room);
    // A partial match is left for the next page, unless it is the only one.
    if last_is_partial && shown.len() == kept_count && kept_count > 1 {
        shown.pop();
    }
    let mut notes = Vec::new();
    let only_match_is_partial = last_is_partial && kept_count == 1;
    if let [only] = &mut shown[..]
        && (only_match_is_partial || budget::json_length(only) > room)
    {
        *only = budget::shrink(only, room);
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
        notes.push(format!("{more} did not fit. Narrow the query, or give it to query_response with `offset`: {end}."));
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
