//! Compares two exchanges as text.

use std::time::Duration;

use echolot_proto::history::{Difference, OpenedExchange};
use echolot_proto::send::Pair;
use serde_json::Value;
use similar::TextDiff;

/// This header differs between any two responses, so it is left out.
const IGNORED_HEADER: &str = "date";

/// After this long, a diff settles for one that is not the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_secs(2);

/// The unified diffs of two exchanges' requests and responses.
pub fn difference(first: &OpenedExchange, second: &OpenedExchange) -> Difference {
    let request = unified_diff(first, second, request_text);
    let response = unified_diff(first, second, response_text);
    Difference { same: request.is_empty() && response.is_empty(), request, response }
}

fn unified_diff(first: &OpenedExchange, second: &OpenedExchange, text_of: fn(&OpenedExchange) -> String) -> String {
    let old = text_of(first);
    let new = text_of(second);
    let lines = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(&old, &new);
    lines.unified_diff().header(&first.exchange.id, &second.exchange.id).to_string()
}

fn request_text(opened: &OpenedExchange) -> String {
    let first_line = format!("{} {}", opened.exchange.method, opened.exchange.url);
    message_text(&first_line, &opened.request_headers, opened.request_body.as_deref().unwrap_or_default())
}

fn response_text(opened: &OpenedExchange) -> String {
    let first_line = opened.exchange.error.clone().unwrap_or_else(|| opened.exchange.outcome());
    message_text(&first_line, &opened.response_headers, opened.body.as_deref().unwrap_or_default())
}

/// A message with its headers and the members of its JSON objects sorted, since their order means nothing.
fn message_text(first_line: &str, headers: &[Pair], body: &str) -> String {
    let mut header_lines: Vec<_> = headers
        .iter()
        .filter(|header| !header.name.eq_ignore_ascii_case(IGNORED_HEADER))
        .map(|header| format!("{}: {}\n", header.name.to_lowercase(), header.value))
        .collect();
    header_lines.sort();
    let body = match serde_json::from_str::<Value>(body) {
        Ok(mut json) => {
            json.sort_all_objects();
            format!("{json:#}")
        }
        Err(_) => body.to_owned(),
    };
    format!("{first_line}\n{}\n{body}\n", header_lines.concat())
}
