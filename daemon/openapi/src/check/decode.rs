//! Reads a parameter back from its style, with the types that its schema asks for.

use echolot_proto::send::Pair;
use serde_json::{Map, Value};

use crate::{Shape, Style};

const MAX_DEEP_KEYS: usize = 8;

/// A query, a form, the headers, the cookies or the parameters of a path.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub pairs: &'a [Pair],
    pub ignores_case: bool,
}

impl<'a> Fields<'a> {
    fn all(self, name: &str) -> impl Iterator<Item = &'a str> {
        let is_named = move |it: &&Pair| it.name == name || (self.ignores_case && it.name.eq_ignore_ascii_case(name));
        self.pairs.iter().filter(is_named).map(|pair| pair.value.as_str())
    }

    pub fn first(self, name: &str) -> Option<&'a str> {
        self.all(name).next()
    }
}

/// `None` if it was not given.
pub(super) fn decode(fields: Fields, name: &str, (style, explode): (Style, bool), shape: &Shape) -> Option<Value> {
    let is_spread = explode && !matches!(style, Style::Simple | Style::Label | Style::Matrix);
    let whole = match (style, shape.kind()) {
        (Style::Whole, _) => return Some(typed(fields.first(name)?, shape)),
        (Style::DeepObject, Some("object" | "array")) => return deep_object(fields, name, shape),
        (_, Some("array")) if is_spread => {
            fields.first(name)?;
            return Some(fields.all(name).map(|text| typed(text, &shape.item())).collect());
        }
        (_, Some("object")) if is_spread => {
            let given = shape.properties().filter_map(|(key, _)| Some((key, fields.first(key)?)));
            let object = object(given, shape);
            let takes_any = shape.properties().next().is_none() && !fields.pairs.is_empty();
            return (!object.is_empty() || takes_any).then(|| object.into());
        }
        _ => fields.first(name)?,
    };
    let own_prefix = format!("{name}=");
    let (text, separator) = match style {
        Style::Label => (whole.strip_prefix('.').unwrap_or(whole), if explode { '.' } else { ',' }),
        Style::Matrix => (whole.strip_prefix(';').unwrap_or(whole), if explode { ';' } else { ',' }),
        Style::SpaceDelimited => (whole, ' '),
        Style::PipeDelimited => (whole, '|'),
        Style::TabDelimited => (whole, '\t'),
        _ => (whole, ','),
    };
    let unnamed =
        |text| if style == Style::Matrix { str::strip_prefix(text, &own_prefix).unwrap_or(text) } else { text };
    let parts = || text.split(separator).map(|part| if fields.ignores_case { part.trim() } else { part });
    Some(match shape.kind() {
        Some("array") => parts().map(|part| typed(unnamed(part), &shape.item())).collect(),
        Some("object") if explode => object(parts().filter_map(|part| part.split_once('=')), shape).into(),
        Some("object") => object(parts().step_by(2).map(unnamed).zip(parts().skip(1).step_by(2)), shape).into(),
        _ => typed(unnamed(text), shape),
    })
}

fn object<'a>(given: impl Iterator<Item = (&'a str, &'a str)>, shape: &Shape) -> Map<String, Value> {
    given.map(|(key, text)| (key.to_owned(), typed(text, &shape.field(key)))).collect()
}

/// As in `filter[price][max]=9` and `filter[tags][0]=new`.
fn deep_object(fields: Fields, name: &str, shape: &Shape) -> Option<Value> {
    let mut root = Value::Null;
    for pair in fields.pairs {
        let keys = pair.name.strip_prefix(name).and_then(|rest| rest.strip_prefix('[')?.strip_suffix(']'));
        if let Some(keys) = keys {
            put(&mut root, &keys.split("][").take(MAX_DEEP_KEYS).collect::<Vec<_>>(), &pair.value, shape);
        }
    }
    (!root.is_null()).then_some(root)
}

fn put(slot: &mut Value, keys: &[&str], text: &str, shape: &Shape) {
    let Some((key, rest)) = keys.split_first() else { return *slot = typed(text, shape) };
    if slot.is_null() {
        *slot = if shape.kind() == Some("array") { Value::Array(Vec::new()) } else { Map::new().into() };
    }
    match slot {
        Value::Array(list) => {
            let index = key.parse().unwrap_or(usize::MAX).min(list.len());
            list.resize(list.len().max(index + 1), Value::Null);
            put(&mut list[index], rest, text, &shape.item());
        }
        Value::Object(object) => put(object.entry(*key).or_insert(Value::Null), rest, text, &shape.field(key)),
        _ => {}
    }
}

fn typed(text: &str, shape: &Shape) -> Value {
    let is_listed =
        || shape.get("enum").and_then(Value::as_array).is_none_or(|listed| listed.iter().any(|it| it == text));
    match shape.kind() {
        Some("string") => text.into(),
        None if is_listed() => text.into(),
        _ => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
    }
}
