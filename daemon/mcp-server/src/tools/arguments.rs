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

/// The arguments for which an empty text means something.
const MAY_BE_EMPTY: [&str; 4] = ["body", "docs", "value", "content"];

/// The schema keywords that some providers refuse, or that a model does not need.
const DROPPED_KEYWORDS: [&str; 5] = ["$schema", "title", "format", "default", "additionalProperties"];

/// Reads a tool's arguments. An error says where they differ from the schema.
pub(crate) fn parse<T: DeserializeOwned>(mut arguments: Value) -> Result<T> {
    let empty_names = remove_empty_texts(&mut arguments);
    serde_path_to_error::deserialize(arguments).map_err(|error| wrong_arguments_error(&error, &empty_names))
}

/// Removes the arguments that are empty texts, and returns their names. Some models fill every parameter, the unused
/// ones with nothing.
fn remove_empty_texts(arguments: &mut Value) -> Vec<String> {
    let mut removed = Vec::new();
    if let Some(members) = arguments.as_object_mut() {
        members.retain(|name, value| {
            let is_filler = *value == "" && !MAY_BE_EMPTY.contains(&name.as_str());
            if is_filler {
                removed.push(name.clone());
            }
            !is_filler
        });
    }
    removed
}

/// Words serde's error for a model. An argument in `empty_names` was given, so it is called empty and not missing.
fn wrong_arguments_error(error: &serde_path_to_error::Error<serde_json::Error>, empty_names: &[String]) -> Error {
    let path = error.path().to_string();
    let cause = error.inner().to_string();
    let message = if path != "." {
        format!("Wrong arguments at `{path}`: {cause}.")
    } else if let Some(name) = empty_names.iter().find(|name| cause == format!("missing field `{name}`")) {
        format!("Wrong arguments: `{name}` must not be empty.")
    } else {
        format!("Wrong arguments: {cause}.")
    };
    Error::usage(message).hint("Follow the tool's input schema.")
}

/// The JSON Schema of a tool's arguments. It has no references, nulls or rare keywords, which some providers refuse.
pub(crate) fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let generator = settings.with_transform(RecursiveTransform(simplify)).into_generator();
    let mut schema = generator.into_root_schema_for::<T>();
    schema.remove("description");
    schema.ensure_object().entry("properties").or_insert_with(|| Value::Object(Map::new()));
    schema.to_value()
}

/// Takes rare keywords, the nulls of optional values and the line breaks of doc comments out of one subschema.
fn simplify(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, _| !DROPPED_KEYWORDS.contains(&keyword.as_str()));
    if let Some(Value::Array(types)) = keywords.get("type") {
        let main_type = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
        keywords.insert("type".into(), main_type);
    }
    if let Some(Value::Array(options)) = keywords.get_mut("enum") {
        options.retain(|option| !option.is_null());
    }
    if let Some(Value::String(description)) = keywords.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}

// The types below have plain comments, since a doc comment would become a description in the tools' schemas.

// A text. Models often send a number or a JSON value in its place, and mean that value's text.
#[derive(Deserialize, JsonSchema)]
#[serde(from = "Value")]
#[schemars(with = "String")]
pub(crate) struct Text(pub String);

impl From<Value> for Text {
    fn from(value: Value) -> Self {
        match value {
            Value::String(text) => Self(text),
            other => Self(other.to_string()),
        }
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

/// What is to become of the variable `name`, which exactly one of the three arguments must say. An empty `value` beside
/// one of the two switches is only a parameter that a model has filled with nothing.
pub(crate) fn assignment(
    name: &str,
    value: Option<Text>,
    secret: Option<bool>,
    remove: Option<bool>,
) -> Result<VariableAssignment> {
    let value = value.as_ref().map(|text| text.0.as_str());
    let is_secret = secret == Some(true);
    let is_removed = remove == Some(true);
    match (value, is_secret, is_removed) {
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
