//! A tool's arguments are one type, which gives both the schema that a model reads and the check of what it sends.

use echolot_proto::send::Pair;
use echolot_proto::{Error, Result};
use echolot_workspace::edit::VariableAssignment;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(crate) fn parse<T: DeserializeOwned>(mut arguments: Value) -> Result<T> {
    // Some models fill every parameter, the unused ones with nothing. Only for these does nothing mean something.
    let mut emptied = Vec::new();
    if let Some(given) = arguments.as_object_mut() {
        let is_filler =
            |name: &str, value: &Value| value == "" && !["body", "docs", "value", "content"].contains(&name);
        emptied.extend(given.iter().filter(|(name, value)| is_filler(name, value)).map(|(name, _)| name.clone()));
        given.retain(|name, value| !is_filler(name, value));
    }
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        let path = error.path().to_string();
        let place = if path == "." { String::new() } else { format!(" at `{path}`") };
        let cause = error.inner().to_string();
        let empty = emptied.iter().find(|name| place.is_empty() && cause == format!("missing field `{name}`"));
        let cause = empty.map_or(cause, |name| format!("`{name}` must not be empty"));
        Error::usage(format!("Wrong arguments{place}: {cause}.")).hint("Follow the tool's input schema.")
    })
}

/// Without references, nulls and rare keywords, which some providers refuse.
pub(crate) fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let generator = settings.with_transform(RecursiveTransform(simplify)).into_generator();
    let mut schema = generator.into_root_schema_for::<T>();
    schema.remove("description");
    schema.ensure_object().entry("properties").or_insert_with(|| Value::Object(Default::default()));
    schema.to_value()
}

fn simplify(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords
        .retain(|keyword, _| !["$schema", "title", "format", "default", "additionalProperties"].contains(&&**keyword));
    if let Some(Value::Array(types)) = keywords.get("type") {
        keywords.insert("type".into(), types.iter().find(|name| *name != "null").cloned().unwrap_or_default());
    }
    if let Some(Value::Array(options)) = keywords.get_mut("enum") {
        options.retain(|option| !option.is_null());
    }
    if let Some(Value::String(description)) = keywords.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}

// A text. Models often send a number or a JSON value in its place, and mean that value's text.
#[derive(Deserialize, JsonSchema)]
#[serde(from = "Value")]
#[schemars(with = "String")]
pub(crate) struct Text(pub String);

impl From<Value> for Text {
    fn from(value: Value) -> Self {
        Self(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `name` and `value`")]
pub(crate) struct NameValue {
    /// The name.
    name: String,
    /// The value.
    value: Text,
}

pub(crate) fn pairs(list: impl IntoIterator<Item = NameValue>) -> Vec<Pair> {
    list.into_iter().map(|pair| Pair::new(pair.name, pair.value.0)).collect()
}

/// An empty value beside one of the two switches is only a parameter that a model has filled with nothing.
pub(crate) fn assignment(
    name: &str,
    value: Option<Text>,
    secret: Option<bool>,
    remove: Option<bool>,
) -> Result<VariableAssignment> {
    match (value.as_ref().map(|text| text.0.as_str()), secret == Some(true), remove == Some(true)) {
        (Some(value), false, false) => Ok(VariableAssignment::Template(value.to_owned())),
        (None | Some(""), true, false) => Ok(VariableAssignment::Secret),
        (None | Some(""), false, true) => Ok(VariableAssignment::Removed),
        _ => Err(Error::usage(format!("Give `{name}` exactly one of `value`, `secret` and `remove`."))
            .hint("A person gives a secret its value, with `echolot secret set`.")),
    }
}

// An object of any members. Some models send it as JSON text.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "Map<String, Value>")]
pub(crate) struct Object(pub Map<String, Value>);

impl TryFrom<Value> for Object {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let object = match value {
            Value::String(text) => serde_json::from_str(&text),
            other => serde_json::from_value(other),
        };
        object.map(Self).map_err(|_| "expected an object")
    }
}
