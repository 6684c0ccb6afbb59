//! Reads a parameter back from its style, with the types that its schema asks for.

use echolot_proto::send::Pair;
use serde_json::{Map, Value};

use crate::{ParameterSerialization, SchemaShape, SerializationStyle};

/// The most keys in brackets that are read after the name of a `deepObject`.
const MAX_DEEP_KEYS: usize = 8;

/// The value of the parameter `name`, or `None` if the message does not give it.
pub(super) fn decode(
    fields: MessageFields,
    name: &str,
    serialization: ParameterSerialization,
    shape: &SchemaShape,
) -> Option<Value> {
    let style = serialization.style;
    let is_always_one_field =
        matches!(style, SerializationStyle::Simple | SerializationStyle::Label | SerializationStyle::Matrix);
    let has_field_per_item = serialization.explode && !is_always_one_field;
    match (style, shape.kind()) {
        (SerializationStyle::Whole, _) => Some(typed_value(fields.first(name)?, shape)),
        (SerializationStyle::DeepObject, Some("object" | "array")) => deep_object(fields, name, shape),
        (_, Some("array")) if has_field_per_item => exploded_list(fields, name, shape),
        (_, Some("object")) if has_field_per_item => exploded_object(fields, shape),
        _ => delimited_value(fields, name, serialization, shape),
    }
}

/// The names and values of a query, a form, the headers, the cookies or the parameters of a path.
#[derive(Clone, Copy)]
pub(super) struct MessageFields<'a> {
    pub pairs: &'a [Pair],
    /// The names of headers match in any case, and the items in their values may have spaces around them.
    pub are_headers: bool,
}

impl<'a> MessageFields<'a> {
    fn all(self, name: &str) -> impl Iterator<Item = &'a str> {
        let has_name =
            move |pair: &&Pair| pair.name == name || (self.are_headers && pair.name.eq_ignore_ascii_case(name));
        self.pairs.iter().filter(has_name).map(|pair| pair.value.as_str())
    }

    pub fn first(self, name: &str) -> Option<&'a str> {
        self.all(name).next()
    }
}

/// Reads a list such as `id=1&id=2`.
fn exploded_list(fields: MessageFields, name: &str, shape: &SchemaShape) -> Option<Value> {
    let list: Vec<_> = fields.all(name).map(|text| typed_value(text, &shape.item())).collect();
    (!list.is_empty()).then(|| list.into())
}

/// Reads an object whose properties are fields of their own, such as `width=1&height=2`.
fn exploded_object(fields: MessageFields, shape: &SchemaShape) -> Option<Value> {
    let members = shape.properties().filter_map(|(key, _)| Some((key, fields.first(key)?)));
    let object = typed_object(members, shape);
    let takes_any_field = shape.properties().next().is_none() && !fields.pairs.is_empty();
    (!object.is_empty() || takes_any_field).then(|| object.into())
}

/// Reads a value that stands in one field, such as `1,2`, `.1.2` or `;id=1;id=2`.
fn delimited_value(
    fields: MessageFields,
    name: &str,
    serialization: ParameterSerialization,
    shape: &SchemaShape,
) -> Option<Value> {
    let ParameterSerialization { style, explode, .. } = serialization;
    let whole = fields.first(name)?;
    let text = match style {
        SerializationStyle::Label => whole.strip_prefix('.').unwrap_or(whole),
        SerializationStyle::Matrix => whole.strip_prefix(';').unwrap_or(whole),
        _ => whole,
    };
    let separator = match style {
        SerializationStyle::Label if explode => '.',
        SerializationStyle::Matrix if explode => ';',
        SerializationStyle::SpaceDelimited => ' ',
        SerializationStyle::PipeDelimited => '|',
        SerializationStyle::TabDelimited => '\t',
        _ => ',',
    };
    // Only the matrix style repeats the parameter's name within the value.
    let name_prefix = if style == SerializationStyle::Matrix { format!("{name}=") } else { String::new() };
    let without_name = |part| str::strip_prefix(part, &name_prefix).unwrap_or(part);
    let parts = text.split(separator).map(|part| if fields.are_headers { part.trim() } else { part });
    Some(match shape.kind() {
        Some("array") => parts.map(|part| typed_value(without_name(part), &shape.item())).collect(),
        Some("object") if explode => typed_object(parts.filter_map(|part| part.split_once('=')), shape).into(),
        Some("object") => {
            let keys = parts.clone().step_by(2).map(without_name);
            let values = parts.skip(1).step_by(2);
            typed_object(keys.zip(values), shape).into()
        }
        _ => typed_value(without_name(text), shape),
    })
}

/// Reads fields such as `filter[price][max]=9` and `filter[tags][0]=new`.
fn deep_object(fields: MessageFields, name: &str, shape: &SchemaShape) -> Option<Value> {
    let mut root = Value::Null;
    for pair in fields.pairs {
        let in_brackets = pair.name.strip_prefix(name).and_then(|rest| rest.strip_prefix('[')?.strip_suffix(']'));
        if let Some(in_brackets) = in_brackets {
            let keys: Vec<_> = in_brackets.split("][").take(MAX_DEEP_KEYS).collect();
            insert_nested(&mut root, &keys, &pair.value, shape);
        }
    }
    (!root.is_null()).then_some(root)
}

/// Puts a value where `keys` lead from `target`, and makes the lists and objects on the way.
fn insert_nested(target: &mut Value, keys: &[&str], text: &str, shape: &SchemaShape) {
    let Some((key, inner_keys)) = keys.split_first() else {
        *target = typed_value(text, shape);
        return;
    };
    if target.is_null() {
        *target = if shape.kind() == Some("array") { Value::Array(Vec::new()) } else { Map::new().into() };
    }
    match target {
        Value::Array(list) => {
            // A key that is no index, or an index past the end, adds one item.
            let index = key.parse().unwrap_or(usize::MAX).min(list.len());
            if index == list.len() {
                list.push(Value::Null);
            }
            insert_nested(&mut list[index], inner_keys, text, &shape.item());
        }
        Value::Object(object) => {
            let child = object.entry(*key).or_insert(Value::Null);
            insert_nested(child, inner_keys, text, &shape.field(key));
        }
        _ => {}
    }
}

fn typed_object<'a>(members: impl Iterator<Item = (&'a str, &'a str)>, shape: &SchemaShape) -> Map<String, Value> {
    members.map(|(key, text)| (key.to_owned(), typed_value(text, &shape.field(key)))).collect()
}

/// A text as a string if the schema takes one, and otherwise as the JSON that it spells.
fn typed_value(text: &str, shape: &SchemaShape) -> Value {
    let is_string = match shape.kind() {
        Some(kind) => kind == "string",
        None => {
            let allowed = shape.get("enum").and_then(Value::as_array);
            allowed.is_none_or(|values| values.iter().any(|value| value == text))
        }
    };
    if is_string { text.into() } else { serde_json::from_str(text).unwrap_or_else(|_| text.into()) }
}
