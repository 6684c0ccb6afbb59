//! Parses JSONPath as people type it, and splits it into segments that can be applied to a stream.

use std::ops::Range;

use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use serde_json::Value;

const MAX_LENGTH: usize = 2_000;
/// How deep brackets may nest. The library's parser recurses, and takes exponential time on nested filters.
const MAX_NESTING: usize = 8;

/// A JSONPath as in RFC 9535, except that the `$.` may be left out, a name may hold `-`, and `.length` counts.
pub struct JsonPath {
    pub(crate) segments: Vec<PathSegment>,
}

/// One segment of a path, such as `.items` or `[0]`.
pub(crate) struct PathSegment {
    /// The segment in the standard's spelling.
    text: String,
    pub selector: SegmentSelector,
}

/// What a segment selects among a value's children.
#[derive(PartialEq)]
pub(crate) enum SegmentSelector {
    Name(String),
    Index(usize),
    Slice(Range<usize>),
    Wildcard,
    /// A filter that looks at each child alone.
    Filter,
    /// A name at any depth, as in `..id`.
    Descendant(String),
    /// Any other segment, which only the library can apply, to a value in memory.
    Other,
}

impl JsonPath {
    pub fn parse(typed: &str) -> Result<Self> {
        let invalid = |cause: &dyn std::fmt::Display| {
            Error::usage(format!("`{}` is not a JSONPath: {cause}.", shorten(typed, 100)))
                .hint("Write it like $.items[0].id, $.items[*].name or $.items[?@.price > 10].")
        };
        if typed.len() > MAX_LENGTH {
            return Err(invalid(&format_args!("it is longer than {MAX_LENGTH} characters")));
        }
        let typed = typed.trim();
        let rooted = match typed.strip_prefix('$') {
            Some(rest) => rest.to_owned(),
            None if typed.is_empty() || typed.starts_with(['.', '[']) => typed.to_owned(),
            None => format!(".{typed}"),
        };
        let mut segments = Vec::new();
        let mut rest = rooted.as_str();
        while !rest.is_empty() {
            let (segment, after) = next_segment(rest).map_err(|cause| invalid(&cause))?;
            segments.push(segment);
            rest = after.trim_start();
        }
        if !segments.iter().all(PathSegment::is_plain) {
            serde_json_path::JsonPath::parse(&spelled(&segments)).map_err(|cause| invalid(&cause.message()))?;
        }
        Ok(Self { segments })
    }

    /// Whether the path can match at most one value.
    pub fn is_singular(&self) -> bool {
        is_singular(&self.segments)
    }

    /// Whether the path's matches depend on values, and not on the body's structure alone.
    pub fn has_filter(&self) -> bool {
        self.segments.iter().any(|segment| segment.may_be_filter() && segment.text.contains('?'))
    }

    /// Returns the last name in the path, which says what the matched value is.
    pub fn last_name(&self) -> Option<&str> {
        self.segments.iter().rev().find_map(|segment| match &segment.selector {
            SegmentSelector::Name(name) | SegmentSelector::Descendant(name) => Some(name.as_str()),
            _ => None,
        })
    }
}

pub(crate) fn is_singular(segments: &[PathSegment]) -> bool {
    segments.iter().all(PathSegment::is_singular)
}

/// Returns the path of these segments in the standard's spelling.
pub(crate) fn spelled(segments: &[PathSegment]) -> String {
    let mut text = String::from("$");
    for segment in segments {
        text.push_str(&segment.text);
    }
    text
}

/// Splits the first segment off a path. The error says why the text is no JSONPath.
fn next_segment(path: &str) -> Result<(PathSegment, &str), &'static str> {
    let descends = path.starts_with("..");
    let dots = if descends { ".." } else { "" };
    let rest = if descends { &path[2..] } else { path.strip_prefix('.').unwrap_or(path) };
    if rest.starts_with('[') {
        let (brackets, rest) = rest.split_at(bracket_length(rest)?);
        let selector =
            if descends { SegmentSelector::Other } else { bracket_selector(brackets[1..brackets.len() - 1].trim()) };
        return Ok((PathSegment { text: format!("{dots}{brackets}"), selector }, rest));
    }
    let (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
    let name = name.strip_suffix("()").filter(|name| *name == "length").unwrap_or(name);
    let segment = match name {
        "*" => PathSegment {
            text: format!("{dots}[*]"),
            selector: if descends { SegmentSelector::Other } else { SegmentSelector::Wildcard },
        },
        _ if name.is_empty() || !path.starts_with('.') || name.contains([']', '(', ')', '|', ' ', '=', '?']) => {
            return Err("a name or `[` must follow each dot");
        }
        _ => {
            let selector =
                if descends { SegmentSelector::Descendant(name.into()) } else { SegmentSelector::Name(name.into()) };
            PathSegment { text: format!("{dots}[{}]", Value::from(name)), selector }
        }
    };
    Ok((segment, rest))
}

/// Returns the length of the bracketed part that `text` starts with.
fn bracket_length(text: &str) -> Result<usize, &'static str> {
    let mut depth = 0;
    let mut open_quote = None;
    let mut is_escaped = false;
    for (offset, character) in text.char_indices() {
        if is_escaped {
            is_escaped = false;
            continue;
        }
        match (open_quote, character) {
            (Some(_), '\\') => is_escaped = true,
            (Some(quote), _) if character == quote => open_quote = None,
            (None, '\'' | '"') => open_quote = Some(character),
            (None, '[' | '(') if depth == MAX_NESTING => return Err("its brackets are nested too deeply"),
            (None, '[' | '(') => depth += 1,
            (None, ']' | ')') if depth == 1 => return Ok(offset + 1),
            (None, ']' | ')') => depth -= 1,
            _ => {}
        }
    }
    Err("a bracket is not closed")
}

/// Returns the selector for the text between a segment's brackets.
fn bracket_selector(inside: &str) -> SegmentSelector {
    if let Ok(index) = inside.parse() {
        return SegmentSelector::Index(index);
    }
    if let Some(slice) = parse_slice(inside) {
        return SegmentSelector::Slice(slice);
    }
    let name = ['\'', '"'].iter().find_map(|quote| inside.strip_prefix(*quote)?.strip_suffix(*quote));
    match name {
        Some(name) if !name.contains(['\'', '"', '\\']) => SegmentSelector::Name(name.into()),
        _ if inside == "*" => SegmentSelector::Wildcard,
        _ if inside.starts_with('?') && !has_second_selector(inside) => SegmentSelector::Filter,
        _ => SegmentSelector::Other,
    }
}

/// Parses `start:end`, where either may be left out and neither is negative.
fn parse_slice(text: &str) -> Option<Range<usize>> {
    let parse_bound = |bound: &str, default: usize| match bound.trim() {
        "" => Some(default),
        digits => digits.parse().ok(),
    };
    let (start, end) = text.split_once(':')?;
    Some(parse_bound(start, 0)?..parse_bound(end, usize::MAX)?)
}

/// Whether another selector follows a filter, as in `[?@.a, 0]`. Put in parentheses, only a single filter still parses.
fn has_second_selector(filter: &str) -> bool {
    filter.contains(',') && serde_json_path::JsonPath::parse(&format!("$[?({})]", &filter[1..])).is_err()
}

impl PathSegment {
    /// Whether the segment is one name or index that is valid beyond doubt. Most paths have no other segments, and need
    /// no library.
    pub(crate) fn is_plain(&self) -> bool {
        match &self.selector {
            SegmentSelector::Name(name) => !name.contains(char::is_control) && !self.text.contains(char::is_whitespace),
            SegmentSelector::Index(index) => u32::try_from(*index).is_ok() && self.text == format!("[{index}]"),
            _ => false,
        }
    }

    /// Whether the segment has a filter that refers to the whole document, which a stream cannot offer.
    pub(crate) fn needs_root(&self) -> bool {
        let refers_to_root = self.text.contains("$.") || self.text.contains("$[") || self.text.contains(" $");
        self.may_be_filter() && refers_to_root
    }

    fn may_be_filter(&self) -> bool {
        matches!(self.selector, SegmentSelector::Filter | SegmentSelector::Other)
    }

    /// Whether the segment is one name or one index. A negative index has no selector of its own, so its text tells.
    fn is_singular(&self) -> bool {
        matches!(self.selector, SegmentSelector::Name(_) | SegmentSelector::Index(_))
            || self.text.trim_matches(['[', ']', ' ']).parse::<i64>().is_ok()
    }
}
