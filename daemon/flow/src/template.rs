//! Parses and fills a block's settings that have `{{paths}}` in them.

use echolot_proto::{Error, Result};
use serde_json::{Map, Value};

use crate::limits::{MAX_VALUE, too_large};
use crate::path::ValuePath;

/// Braces that are not closed within this many bytes are plain text.
const MAX_PLACEHOLDER_LENGTH: usize = 500;

/// A JSON value whose texts may hold placeholders. A text that is one placeholder alone becomes that placeholder's
/// value, of any type.
#[derive(Clone, Debug)]
pub(crate) enum ValueTemplate {
    Fixed(Value),
    Text(Vec<TextPart>),
    List(Vec<Self>),
    Object(Vec<(String, Self)>),
}

/// A piece of one of a template's texts.
#[derive(Clone, Debug)]
pub(crate) enum TextPart {
    Literal(String),
    Placeholder(PathPlaceholder),
}

/// A `{{path}}` in a text.
#[derive(Clone, Debug)]
pub(crate) struct PathPlaceholder {
    /// The text between the braces.
    pub source: String,
    /// The parsed path, or `None` for a dynamic value such as `$uuid`.
    pub path: Option<ValuePath>,
    /// Whether the path ends in `?`, and so gives null where it finds nothing.
    pub is_optional: bool,
}

impl ValueTemplate {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::String(text) => Self::Text(parse_text(text)),
            Value::Array(items) => Self::List(items.iter().map(Self::of).collect()),
            Value::Object(members) => {
                Self::Object(members.iter().map(|(key, member)| (key.clone(), Self::of(member))).collect())
            }
            other => Self::Fixed(other.clone()),
        }
    }

    /// Fills in each placeholder with what `find` gives for it: a value, and that value's size in bytes. Fails once
    /// the sizes add up to more than one value may have.
    pub fn fill(&self, find: &mut impl FnMut(&PathPlaceholder) -> Result<(Value, usize)>) -> Result<Value> {
        let mut total_size = 0;
        self.fill_with(&mut |placeholder| {
            let (value, size) = find(placeholder)?;
            total_size += size;
            if total_size > MAX_VALUE { Err(too_large()) } else { Ok(value) }
        })
    }

    fn fill_with(&self, find: &mut dyn FnMut(&PathPlaceholder) -> Result<Value>) -> Result<Value> {
        match self {
            Self::Fixed(value) => Ok(value.clone()),
            Self::Text(parts) => fill_text(parts, find),
            Self::List(items) => items.iter().map(|item| item.fill_with(find)).collect(),
            Self::Object(members) => {
                let mut filled = Map::new();
                for (key, member) in members {
                    filled.insert(key.clone(), member.fill_with(find)?);
                }
                Ok(filled.into())
            }
        }
    }

    /// Returns the template's value if it has no placeholder, and so does not depend on a run.
    pub fn fixed(&self) -> Option<Value> {
        self.fill_with(&mut |_| Err(Error::usage(""))).ok()
    }
}

impl Default for ValueTemplate {
    fn default() -> Self {
        Self::Fixed(Value::Null)
    }
}

fn fill_text(parts: &[TextPart], find: &mut dyn FnMut(&PathPlaceholder) -> Result<Value>) -> Result<Value> {
    if let [TextPart::Placeholder(only)] = parts {
        return find(only);
    }
    let mut text = String::new();
    for part in parts {
        match part {
            TextPart::Literal(literal) => text.push_str(literal),
            TextPart::Placeholder(placeholder) => text.push_str(&text_of(&find(placeholder)?)),
        }
    }
    Ok(text.into())
}

/// Returns a value as text: a text as it is, nothing for null, and anything else as JSON.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Splits a text into literals and placeholders. Braces around anything that is no path stay text.
fn parse_text(text: &str) -> Vec<TextPart> {
    let mut parts = Vec::new();
    let mut literal_start = 0;
    let mut search_start = 0;
    while let Some(offset) = text[search_start..].find("{{") {
        let open = search_start + offset;
        let Some((part, length)) = parse_braces(&text[open..]) else {
            search_start = open + 1;
            continue;
        };
        if open > literal_start {
            parts.push(TextPart::Literal(text[literal_start..open].to_owned()));
        }
        parts.push(part);
        literal_start = open + length;
        search_start = literal_start;
    }
    if literal_start < text.len() {
        parts.push(TextPart::Literal(text[literal_start..].to_owned()));
    }
    parts
}

/// Reads the `{{…}}` that `text` starts with, and returns it with its length in bytes.
fn parse_braces(text: &str) -> Option<(TextPart, usize)> {
    let end = text.as_bytes().windows(2).take(MAX_PLACEHOLDER_LENGTH).position(|pair| pair == b"}}")?;
    let length = end + 2;
    let inside = text[2..end].trim();
    if let Some(literal) = inside.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        return Some((TextPart::Literal(literal.to_owned()), length));
    }
    let is_optional = inside.ends_with('?');
    let source = inside.strip_suffix('?').unwrap_or(inside).trim();
    if source.is_empty() {
        return None;
    }
    let is_dynamic = source.strip_prefix('$').is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()));
    let path = if is_dynamic { None } else { Some(ValuePath::parse(source)?) };
    let placeholder = PathPlaceholder { source: source.to_owned(), path, is_optional };
    Some((TextPart::Placeholder(placeholder), length))
}

/// Reads JSON text in which a placeholder may stand for a whole value, as in `{"id": {{body.id}}}`. Each such
/// placeholder is put in quotes first.
pub(crate) fn parse_json(text: &str) -> serde_json::Result<Value> {
    let mut json = String::new();
    let mut rest = text;
    let mut is_in_string = false;
    while let Some(first) = rest.chars().next() {
        if !is_in_string
            && rest.starts_with("{{")
            && let Some((_, length)) = parse_braces(rest)
        {
            json.push_str(&Value::from(&rest[..length]).to_string());
            rest = &rest[length..];
            continue;
        }
        let mut length = first.len_utf8();
        if first == '"' {
            is_in_string = !is_in_string;
        } else if first == '\\' && is_in_string {
            length += rest[length..].chars().next().map_or(0, char::len_utf8);
        }
        json.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    serde_json::from_str(&json)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn filled(template: &Value, value: &Value) -> Value {
        let mut find = |placeholder: &PathPlaceholder| {
            let found = placeholder.path.as_ref().and_then(|path| path.find(value));
            Ok((found.map_or(Value::Null, std::borrow::Cow::into_owned), 0))
        };
        ValueTemplate::of(template).fill(&mut find).unwrap()
    }

    #[test]
    fn a_path_alone_keeps_its_type() {
        let value = json!({"body": {"items": [{"id": 1}, {"id": 2}], "a.b": true}, "headers": {"x-id": "7"}});
        for (template, expected) in [
            ("{{ body.items[1].id }}", json!(2)),
            ("{{$.body.items[-1]}}", json!({"id": 2})),
            ("{{body.items.0.id}} of {{body.items.length}}", json!("1 of 2")),
            ("{{body.items[*].id}}", json!([1, 2])),
            ("{{body['a.b']}}", json!(true)),
            ("{{headers.X-Id}}", json!("7")),
            ("{{{headers.x-id}}} {{'{{'}}body}} {{\"a\": 1}}", json!("{7} {{body}} {{\"a\": 1}}")),
        ] {
            assert_eq!(filled(&template.into(), &value), expected, "{template}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_value_stays_data_in_json_text(text in r#"[a{}"\\,:é\n]{0,20}"#) {
            let template = parse_json(r#"{"bare": {{v}}, "in": "<{{v}}>\"", "list": [{{v}}]}"#).unwrap();
            let expected = json!({"bare": text, "in": format!("<{text}>\""), "list": [text]});
            prop_assert_eq!(filled(&template, &json!({"v": text})), expected);
        }

        #[test]
        fn any_text_can_be_read(text in r#"(\{\{|\}\}|[a.$?'"\[\]0 é\\*-]){0,16}"#) {
            let _ = parse_json(&text);
            let result = filled(&text.as_str().into(), &json!({"a": [1]}));
            prop_assert!(text.contains("{{") || result == text);
        }
    }
}
