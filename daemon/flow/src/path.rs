//! Paths into a value, such as `body.items[0].id`.

use std::borrow::Cow;

use echolot_proto::text::shorten;
use serde_json::Value;
use serde_json_path::JsonPath;

#[derive(Clone, Debug)]
pub(crate) enum Path {
    /// Names and indexes. With none, the whole value.
    Plain(Vec<String>),
    /// Gives a list of its matches.
    Query(JsonPath),
}

impl Path {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let query = || match text.strip_prefix('$') {
            Some(_) => JsonPath::parse(text).ok(),
            None => JsonPath::parse(&format!("${}{text}", if text.starts_with('[') { "" } else { "." })).ok(),
        };
        // The parser of queries recurses.
        steps(text).map(Self::Plain).or_else(|| (text.len() <= 300).then(query)?.map(Self::Query))
    }

    pub fn find<'a>(&self, value: &'a Value) -> Option<Cow<'a, Value>> {
        match self {
            Self::Plain(steps) => follow(value, steps),
            Self::Query(query) => Some(Cow::Owned(query.query(value).into_iter().cloned().collect())),
        }
    }
}

fn steps(text: &str) -> Option<Vec<String>> {
    let mut rest = if text == "." { "" } else { text.strip_prefix('$').unwrap_or(text) };
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let (step, after) = match rest.strip_prefix('[') {
            Some(inside) => {
                let (step, after) = inside.split_once(']')?;
                let quoted = ['\'', '"'].into_iter().find_map(|quote| step.strip_prefix(quote)?.strip_suffix(quote));
                (quoted.or_else(|| step.parse::<isize>().is_ok().then_some(step))?, after)
            }
            None => {
                let name = rest.strip_prefix('.').or(steps.is_empty().then_some(rest))?;
                let (step, after) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
                let is_name = !step.is_empty() && step.chars().all(|c| c.is_alphanumeric() || "_-$@: ".contains(c));
                is_name.then_some((step, after))?
            }
        };
        steps.push(step.to_owned());
        rest = after;
    }
    Some(steps)
}

/// `length` counts a list or a text, a negative index counts from the end, and a header's name has any case.
pub(crate) fn follow<'a>(mut value: &'a Value, steps: &[String]) -> Option<Cow<'a, Value>> {
    for (index, step) in steps.iter().enumerate() {
        let is_length = step == "length" && index + 1 == steps.len();
        value = match value {
            Value::Array(items) if is_length => return Some(Cow::Owned(items.len().into())),
            Value::String(text) if is_length => return Some(Cow::Owned(text.chars().count().into())),
            Value::Array(items) => {
                let at = step.parse::<isize>().ok()?;
                items.get(if at < 0 { items.len().checked_add_signed(at)? } else { at.unsigned_abs() })?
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

/// Says what there is where `steps` stop leading anywhere.
pub(crate) fn dead_end(value: &Value, steps: &[String]) -> String {
    let reached = (0..steps.len()).rev().find_map(|length| Some((length, follow(value, &steps[..length])?)));
    let Some((length, found)) = reached else { return String::new() };
    let place = if length == 0 { "The value".to_owned() } else { format!("`{}`", steps[..length].join(".")) };
    match &*found {
        Value::Object(members) if !members.is_empty() => {
            format!("{place} has: {}.", shorten(&members.keys().take(20).cloned().collect::<Vec<_>>().join(", "), 300))
        }
        Value::Array(items) => format!("{place} is a list of {}.", items.len()),
        other => format!("{place} is {}.", kind_of(other)),
    }
}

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
