//! Paths into a value, such as `body.items[0].id`.

use std::borrow::Cow;

use echolot_proto::text::shorten;
use serde_json::Value;
use serde_json_path::JsonPath;

/// The longest text that is tried as a JSONPath query, since the parser of queries recurses.
const MAX_QUERY_LENGTH: usize = 300;

/// A path into a value, as a flow's settings spell it.
#[derive(Clone, Debug)]
pub(crate) enum ValuePath {
    /// Names and indexes, which lead to at most one value. With none, the path means the whole value.
    Plain(Vec<String>),
    /// A JSONPath query, which gives a list of its matches.
    Query(JsonPath),
}

impl ValuePath {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if let Some(steps) = parse_steps(text) {
            return Some(Self::Plain(steps));
        }
        if text.len() > MAX_QUERY_LENGTH {
            return None;
        }
        let root = match text.chars().next() {
            Some('$') => "",
            Some('[') => "$",
            _ => "$.",
        };
        JsonPath::parse(&format!("{root}{text}")).ok().map(Self::Query)
    }

    pub fn find<'a>(&self, value: &'a Value) -> Option<Cow<'a, Value>> {
        match self {
            Self::Plain(steps) => follow(value, steps),
            Self::Query(query) => Some(Cow::Owned(query.query(value).into_iter().cloned().collect())),
        }
    }
}

/// Splits a plain path into its names and indexes. Returns `None` for any other text.
fn parse_steps(text: &str) -> Option<Vec<String>> {
    let mut rest = if text == "." { "" } else { text.strip_prefix('$').unwrap_or(text) };
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let (step, after) = if let Some(inside) = rest.strip_prefix('[') {
            split_bracketed_step(inside)?
        } else if let Some(name) = rest.strip_prefix('.') {
            split_name(name)?
        } else if steps.is_empty() {
            split_name(rest)?
        } else {
            return None;
        };
        steps.push(step.to_owned());
        rest = after;
    }
    Some(steps)
}

/// Splits the text after a `[` into a quoted name or an index, and what follows the `]`.
fn split_bracketed_step(text: &str) -> Option<(&str, &str)> {
    let (step, after) = text.split_once(']')?;
    let unquoted = ['\'', '"'].into_iter().find_map(|quote| step.strip_prefix(quote)?.strip_suffix(quote));
    match unquoted {
        Some(name) => Some((name, after)),
        None if step.parse::<isize>().is_ok() => Some((step, after)),
        None => None,
    }
}

/// Splits text into the name that it starts with, and the steps that follow.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let end = text.find(['.', '[']).unwrap_or(text.len());
    let (name, after) = text.split_at(end);
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-$@: ".contains(c));
    is_name.then_some((name, after))
}

/// Follows steps into a value. A last step `length` counts a list or a text, a negative index counts from the end, and
/// a header's name may have any case.
pub(crate) fn follow<'a>(mut value: &'a Value, steps: &[String]) -> Option<Cow<'a, Value>> {
    for (index, step) in steps.iter().enumerate() {
        let is_length = step == "length" && index + 1 == steps.len();
        value = match value {
            Value::Array(items) if is_length => return Some(Cow::Owned(items.len().into())),
            Value::String(text) if is_length => return Some(Cow::Owned(text.chars().count().into())),
            Value::Array(items) => {
                let signed = step.parse::<isize>().ok()?;
                let position = if signed < 0 { items.len().checked_add_signed(signed)? } else { signed.unsigned_abs() };
                items.get(position)?
            }
            Value::Object(members) if index > 0 && steps[index - 1] == "headers" => {
                members.get(step).or_else(|| members.get(&step.to_lowercase()))?
            }
            Value::Object(members) => members.get(step)?,
            _ => return None,
        };
    }
    Some(Cow::Borrowed(value))
}

/// Describes the last value that `steps` still lead to, as a hint for a path that finds nothing.
pub(crate) fn dead_end(value: &Value, steps: &[String]) -> String {
    let reached = (0..steps.len()).rev().find_map(|length| Some((length, follow(value, &steps[..length])?)));
    let Some((length, found)) = reached else { return String::new() };
    let place = if length == 0 { "The value".to_owned() } else { format!("`{}`", steps[..length].join(".")) };
    match &*found {
        Value::Object(members) if !members.is_empty() => {
            let names: Vec<_> = members.keys().take(20).cloned().collect();
            format!("{place} has: {}.", shorten(&names.join(", "), 300))
        }
        Value::Array(items) => format!("{place} is a list of {}.", items.len()),
        other => format!("{place} is {}.", kind_of(other)),
    }
}

/// Returns what messages call the type of a value.
pub(crate) fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}
