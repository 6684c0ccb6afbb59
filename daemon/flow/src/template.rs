//! Settings with `{{paths}}` in them.

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value};

use crate::MAX_VALUE;
use crate::path::Path;

/// A JSON value whose texts may hold paths. A text that is one path alone becomes that value, of any type.
#[derive(Clone, Debug)]
pub(crate) enum Template {
    Fixed(Value),
    Text(Vec<Part>),
    List(Vec<Self>),
    Object(Vec<(String, Self)>),
}

#[derive(Clone, Debug)]
pub(crate) enum Part {
    Text(String),
    Hole(Hole),
}

#[derive(Clone, Debug)]
pub(crate) struct Hole {
    /// What stands between the braces.
    pub source: String,
    /// `None` for a dynamic value, such as `$uuid`.
    pub path: Option<Path>,
    /// It ends in `?`, and gives null where there is nothing.
    pub optional: bool,
}

impl Template {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::String(text) => Self::Text(parts(text)),
            Value::Array(items) => Self::List(items.iter().map(Self::of).collect()),
            Value::Object(members) => {
                Self::Object(members.iter().map(|(key, it)| (key.clone(), Self::of(it))).collect())
            }
            other => Self::Fixed(other.clone()),
        }
    }

    /// `find` gives each value, and its size in bytes.
    pub fn fill(&self, find: &mut impl FnMut(&Hole) -> Result<(Value, usize)>) -> Result<Value> {
        let mut size = 0;
        self.fill_with(&mut |hole| {
            let (value, more) = find(hole)?;
            size += more;
            if size > MAX_VALUE { Err(too_large()) } else { Ok(value) }
        })
    }

    fn fill_with(&self, find: &mut dyn FnMut(&Hole) -> Result<Value>) -> Result<Value> {
        Ok(match self {
            Self::Fixed(value) => value.clone(),
            Self::List(items) => items.iter().map(|item| item.fill_with(find)).collect::<Result<_>>()?,
            Self::Object(members) => {
                let member = |(key, value): &(String, Self)| Ok((key.clone(), value.fill_with(find)?));
                members.iter().map(member).collect::<Result<Map<_, _>>>()?.into()
            }
            Self::Text(parts) => match &parts[..] {
                [Part::Hole(only)] => find(only)?,
                parts => {
                    let text = |part: &Part| match part {
                        Part::Text(text) => Ok(text.clone()),
                        Part::Hole(hole) => find(hole).map(|value| text_of(&value)),
                    };
                    parts.iter().map(text).collect::<Result<String>>()?.into()
                }
            },
        })
    }

    /// The value, if it does not depend on a run.
    pub fn fixed(&self) -> Option<Value> {
        self.fill_with(&mut |_| Err(Error::usage(""))).ok()
    }
}

/// Text as it is, nothing for null, and anything else as JSON.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

pub(crate) fn too_large() -> Error {
    Error::new(Code::Limit, format!("Its value is larger than the limit of {}.", bytes(MAX_VALUE as u64)))
        .hint("Pass on only the part that is needed.")
}

/// Braces around anything that is no path stay text.
fn parts(text: &str) -> Vec<Part> {
    let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(open) = text[at..].find("{{").map(|offset| at + offset) {
        at = open + 1;
        let Some((part, length)) = part_at(&text[open..]) else { continue };
        parts.extend((open > start).then(|| Part::Text(text[start..open].to_owned())));
        parts.push(part);
        (start, at) = (open + length, open + length);
    }
    parts.extend((start < text.len()).then(|| Part::Text(text[start..].to_owned())));
    parts
}

/// `text` starts with two braces. Also returns how long the part is.
fn part_at(text: &str) -> Option<(Part, usize)> {
    const LONGEST: usize = 500;
    let end = text.as_bytes().windows(2).take(LONGEST).position(|pair| pair == b"}}")?;
    let source = text[2..end].trim();
    if let Some(literal) = source.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        return Some((Part::Text(literal.to_owned()), end + 2));
    }
    let (source, optional) = source.strip_suffix('?').map_or((source, false), |source| (source.trim(), true));
    let is_dynamic = source.strip_prefix('$').is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()));
    let path = if is_dynamic { None } else { Some(Path::parse(source).filter(|_| !source.is_empty())?) };
    Some((Part::Hole(Hole { source: source.to_owned(), path, optional }), end + 2))
}

/// Reads JSON text in which a path may stand for a whole value, as in `{"id": {{body.id}}}`.
pub(crate) fn parse_json(text: &str) -> serde_json::Result<Value> {
    let (mut quoted, mut rest, mut in_string) = (String::new(), text, false);
    while let Some(c) = rest.chars().next() {
        let hole = (!in_string && rest.starts_with("{{")).then(|| part_at(rest)).flatten();
        let escaped = rest[c.len_utf8()..].chars().next().filter(|_| c == '\\' && in_string);
        let length = hole.as_ref().map_or(c.len_utf8() + escaped.map_or(0, char::len_utf8), |(_, length)| *length);
        match hole {
            Some(_) => quoted.push_str(&Value::from(&rest[..length]).to_string()),
            None => quoted.push_str(&rest[..length]),
        }
        in_string ^= c == '"';
        rest = &rest[length..];
    }
    serde_json::from_str(&quoted)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn filled(template: &Value, value: &Value) -> Value {
        let mut find = |hole: &Hole| {
            let found = hole.path.as_ref().and_then(|path| path.find(value));
            Ok((found.map_or(Value::Null, std::borrow::Cow::into_owned), 0))
        };
        Template::of(template).fill(&mut find).unwrap()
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
