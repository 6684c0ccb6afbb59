//! Follows the paths of `mask` and `unmask` into a response's body.

use std::collections::HashSet;
use std::ptr;

use echolot_query::{JsonPath, LocatedJson};
use echolot_redact::{PathSelector, PathSpans, Span, is_mask, spans_inside_json_string};
use serde_json::Value;

/// A path, and the text that it is written as.
type WrittenPath = (JsonPath, String);

/// The selector for these paths, or `None` if there is none.
pub fn path_selector(masked: Vec<WrittenPath>, spared: Vec<WrittenPath>, is_mcp: bool) -> Option<PathSelector> {
    if masked.is_empty() && spared.is_empty() {
        return None;
    }
    Some(Box::new(move |body| {
        let json = LocatedJson::parse(body)?;
        let mut spans = PathSpans::default();
        for (path, _) in &spared {
            spans.spared.extend(spans_at(path, &[], &json, body, is_mcp));
        }
        for (path, written) in &masked {
            let mut found = spans_at(path, &spared, &json, body, is_mcp);
            found.retain(|span| !str::from_utf8(&body[span.clone()]).is_ok_and(is_mask));
            spans.masked.extend(found.into_iter().map(|span| (span, written.clone())));
        }
        Some(spans)
    }))
}

/// Where the values at `path` are written, but for those that one of `exceptions` leads to as well.
///
/// A tool's answer is its structured content or the JSON in its text, so in an MCP result a path starts there too.
fn spans_at(path: &JsonPath, exceptions: &[WrittenPath], json: &LocatedJson, body: &[u8], is_mcp: bool) -> Vec<Span> {
    let result = json.document();
    let mut spans = spans_below(result, path, exceptions, json);
    if !is_mcp {
        return spans;
    }
    spans.extend(spans_below(&result["structuredContent"], path, exceptions, json));
    let blocks = ["content", "contents"].into_iter().filter_map(|list| result[list].as_array()).flatten();
    for text in blocks.flat_map(|block| [&block["text"], &block["resource"]["text"]]).filter(|text| text.is_string()) {
        let find = |text: &[u8]| match LocatedJson::parse(text) {
            Some(inner) => spans_below(inner.document(), path, exceptions, &inner),
            None => Vec::new(),
        };
        spans.extend(json.spans_in(text).into_iter().flat_map(|string| spans_inside_json_string(body, string, find)));
    }
    spans
}

fn spans_below(root: &Value, path: &JsonPath, exceptions: &[WrittenPath], json: &LocatedJson) -> Vec<Span> {
    let excepted: HashSet<_> =
        exceptions.iter().flat_map(|(path, _)| path.matches_in(root)).map(ptr::from_ref).collect();
    let matches = path.matches_in(root).into_iter().filter(|value| !excepted.contains(&ptr::from_ref(*value)));
    matches.flat_map(|value| json.spans_in(value)).collect()
}
