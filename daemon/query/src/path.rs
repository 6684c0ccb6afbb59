//! JSONPath as people type it, split into the steps that can be taken on a stream.

use std::ops::Range;

use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use serde_json::Value;

const MAX_LENGTH: usize = 2_000;
/// The library's parser recurses, and takes exponential time on nested filters.
const MAX_NESTING: usize = 8;

/// RFC 9535, except that the `$.` may be left out, a name may hold `-`, and `.length` counts.
pub struct JsonPath {
    pub(crate) segments: Vec<Segment>,
}

pub(crate) struct Segment {
    /// In the standard's spelling.
    text: String,
    pub step: Step,
}

#[derive(PartialEq)]
pub(crate) enum Step {
    Name(String),
    Index(usize),
    Slice(Range<usize>),
    Wildcard,
    /// A filter that looks at each child alone.
    Filter,
    Descendant(String),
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
        if !segments.iter().all(Segment::is_plain) {
            serde_json_path::JsonPath::parse(&spelled(&segments)).map_err(|cause| invalid(&cause.message()))?;
        }
        Ok(Self { segments })
    }

    /// Whether it can match at most one value.
    pub fn is_singular(&self) -> bool {
        is_singular(&self.segments)
    }

    /// Whether what it matches depends on values, and not on the body's structure alone.
    pub fn has_filter(&self) -> bool {
        self.segments
            .iter()
            .any(|segment| matches!(segment.step, Step::Filter | Step::Other) && segment.text.contains('?'))
    }

    /// The last name in it, which says what the value is.
    pub fn last_name(&self) -> Option<&str> {
        self.segments.iter().rev().find_map(|segment| match &segment.step {
            Step::Name(name) | Step::Descendant(name) => Some(name.as_str()),
            _ => None,
        })
    }
}

pub(crate) fn is_singular(segments: &[Segment]) -> bool {
    let is_negative_index = |text: &str| text.trim_matches(['[', ']', ' ']).parse::<i64>().is_ok();
    segments
        .iter()
        .all(|segment| matches!(segment.step, Step::Name(_) | Step::Index(_)) || is_negative_index(&segment.text))
}

pub(crate) fn spelled(segments: &[Segment]) -> String {
    ["$"].into_iter().chain(segments.iter().map(|segment| segment.text.as_str())).collect()
}

fn next_segment(path: &str) -> Result<(Segment, &str), &'static str> {
    let descends = path.starts_with("..");
    let dots = if descends { ".." } else { "" };
    let rest = if descends { &path[2..] } else { path.strip_prefix('.').unwrap_or(path) };
    if rest.starts_with('[') {
        let (brackets, rest) = rest.split_at(bracket_length(rest)?);
        let step = if descends { Step::Other } else { bracket_step(brackets[1..brackets.len() - 1].trim()) };
        return Ok((Segment { text: format!("{dots}{brackets}"), step }, rest));
    }
    let (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
    let name = name.strip_suffix("()").filter(|name| *name == "length").unwrap_or(name);
    let segment = match name {
        "*" => Segment { text: format!("{dots}[*]"), step: if descends { Step::Other } else { Step::Wildcard } },
        _ if name.is_empty() || !path.starts_with('.') || name.contains([']', '(', ')', '|', ' ', '=', '?']) => {
            return Err("a name or `[` must follow each dot");
        }
        _ => {
            let step = if descends { Step::Descendant(name.into()) } else { Step::Name(name.into()) };
            Segment { text: format!("{dots}[{}]", Value::from(name)), step }
        }
    };
    Ok((segment, rest))
}

fn bracket_length(text: &str) -> Result<usize, &'static str> {
    let (mut depth, mut quote, mut escaped) = (0, None, false);
    for (at, c) in text.char_indices() {
        match (quote, c) {
            _ if std::mem::take(&mut escaped) => {}
            (Some(_), '\\') => escaped = true,
            (Some(open), _) => quote = quote.filter(|_| c != open),
            (None, '\'' | '"') => quote = Some(c),
            (None, '[' | '(') if depth == MAX_NESTING => return Err("its brackets are nested too deeply"),
            (None, '[' | '(') => depth += 1,
            (None, ']' | ')') if depth == 1 => return Ok(at + 1),
            (None, ']' | ')') => depth -= 1,
            _ => {}
        }
    }
    Err("a bracket is not closed")
}

fn bracket_step(inside: &str) -> Step {
    let bound = |text: &str, open: usize| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    let slice = inside.split_once(':').and_then(|(start, end)| Some(bound(start, 0)?..bound(end, usize::MAX)?));
    let name = ['\'', '"'].iter().find_map(|quote| inside.strip_prefix(*quote)?.strip_suffix(*quote));
    match (inside.parse(), slice, name) {
        (Ok(index), ..) => Step::Index(index),
        (_, Some(slice), _) => Step::Slice(slice),
        (.., Some(name)) if !name.contains(['\'', '"', '\\']) => Step::Name(name.into()),
        _ if inside == "*" => Step::Wildcard,
        _ if inside.starts_with('?') && !has_second_selector(inside) => Step::Filter,
        _ => Step::Other,
    }
}

/// As in `[?@.a, 0]`. Put in parentheses, only a single filter still parses.
fn has_second_selector(filter: &str) -> bool {
    filter.contains(',') && serde_json_path::JsonPath::parse(&format!("$[?({})]", &filter[1..])).is_err()
}

impl Segment {
    /// Whether it is one name or index that is valid beyond doubt. Most paths have no other, and need no library.
    pub(crate) fn is_plain(&self) -> bool {
        match &self.step {
            Step::Name(name) => !name.contains(char::is_control) && !self.text.contains(char::is_whitespace),
            Step::Index(index) => u32::try_from(*index).is_ok() && self.text == format!("[{index}]"),
            _ => false,
        }
    }

    /// Whether a filter in it refers to the whole document, which a stream cannot offer.
    pub(crate) fn needs_root(&self) -> bool {
        let refers_to_root = self.text.contains("$.") || self.text.contains("$[") || self.text.contains(" $");
        matches!(self.step, Step::Filter | Step::Other) && refers_to_root
    }
}
