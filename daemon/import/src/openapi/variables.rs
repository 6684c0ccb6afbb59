//! Makes a request's own variables, which are its arguments when it is a tool.

use std::collections::HashSet;

use echolot_openapi::{
    MessageDirection, ParameterSerialization, SchemaShape, SerializationStyle, Spec, fitting_example, standalone_schema,
};
use echolot_proto::text::{literal_template, shorten};
use echolot_redact::names::is_credential_name;
use echolot_workspace::names;
use serde_json::{Map, Value, json};

use super::naming::SharedVariableNames;
use super::parts::FileParts;

const MAX_DESCRIPTION: usize = 400;
const MAX_VARIABLE_NAME: usize = 56;

/// The variables that one request has been given so far.
pub(super) struct RequestVariables<'a> {
    spec: &'a Spec,
    shared_names: &'a SharedVariableNames,
    taken_names: HashSet<String>,
    pub parts: FileParts,
}

/// Something that needs a variable: a parameter, a form's field or a whole body.
pub(super) struct RequestInput<'a> {
    pub name: &'a str,
    pub description: Option<&'a str>,
    pub required: bool,
    pub schema: &'a Value,
    /// The text of an example. It is written only for an input that is required.
    pub example: Option<String>,
}

impl<'a> RequestVariables<'a> {
    pub fn new(spec: &'a Spec, shared_names: &'a SharedVariableNames) -> Self {
        Self { spec, shared_names, taken_names: HashSet::new(), parts: FileParts::new() }
    }

    /// Adds the variable for an input, and returns its name.
    pub fn add(&mut self, input: RequestInput) -> String {
        let name = self.take_free_name(input.name);
        let shape = SchemaShape::of(self.spec, input.schema);
        let mut keys = Map::new();
        if let Some(description) = input.description.or(shape.description()) {
            keys.insert("description".into(), shorten(description, MAX_DESCRIPTION).into());
        }
        keys.insert("required".into(), input.required.into());
        if let Some(schema) = variable_schema(self.spec, input.schema, &shape) {
            keys.insert("schema".into(), schema.to_string().into());
        }
        if input.required
            && let Some(example) = input.example.filter(|example| !example.is_empty())
        {
            // An example is no secret, whatever its variable is called.
            if is_credential_name(&name) {
                keys.insert("secret".into(), false.into());
            }
            self.parts.push((format!("example {name}"), literal_template(&example).into()));
        }
        self.parts.push((format!("variable {name}"), keys.into()));
        name
    }

    /// The text of the given example if that fits the schema, or else of a made-up one.
    pub fn example_text(&self, schema: &Value, given: Option<&Value>) -> String {
        let given = given.filter(|value| *value != "" && SchemaShape::of(self.spec, schema).may_fit(value));
        match fitting_example(self.spec, schema, given, MessageDirection::Request) {
            Value::String(text) if text.is_empty() => "text".into(),
            Value::String(text) => text,
            other => other.to_string(),
        }
    }

    /// The argument that tells a call in a template how to write a value, with its comma, as in `, 'form*'`. It is
    /// empty for a plain single value, which is then never taken for JSON.
    pub fn style_argument(&self, schema: &Value, serialization: ParameterSerialization) -> String {
        let ParameterSerialization { style, explode, allows_reserved, is_json } = serialization;
        let kind = SchemaShape::of(self.spec, schema).kind();
        let style_matters = matches!(kind, Some("array" | "object"))
            || matches!(style, SerializationStyle::Label | SerializationStyle::Matrix);
        if style_matters && let Some(name) = style.name() {
            let explode_mark = if explode && style != SerializationStyle::DeepObject { "*" } else { "" };
            let reserved_mark = if allows_reserved { "+" } else { "" };
            format!(", '{name}{explode_mark}{reserved_mark}'")
        } else if is_json && kind == Some("string") {
            // A value of any other type is given as JSON already.
            ", 'json'".to_owned()
        } else if allows_reserved {
            ", 'text+'".to_owned()
        } else {
            String::new()
        }
    }

    /// A name that a template and a model's tool call can both spell, and that hides none of the folder's shared
    /// variables.
    fn take_free_name(&mut self, wanted: &str) -> String {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let wanted = if wanted.is_ascii() { wanted.to_owned() } else { names::slug(wanted) };
        let words: Vec<_> = wanted.split(|c| !is_allowed(c)).filter(|word| !word.is_empty()).collect();
        let mut stem: String = words.join("_").chars().take(MAX_VARIABLE_NAME).collect();
        let is_shared = stem == self.shared_names.base || stem.starts_with(&format!("{}-", self.shared_names.prefix));
        if is_shared || !stem.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            stem.insert(0, '_');
        }
        let mut name = stem.clone();
        let mut number = 1;
        while !self.taken_names.insert(name.clone()) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }
}

/// The `schema` to write for a variable, or `None` if it takes any string.
fn variable_schema(spec: &Spec, schema: &Value, shape: &SchemaShape) -> Option<Value> {
    let Value::Object(mut keywords) = standalone_schema(spec, schema, MessageDirection::Request) else { return None };
    keywords.shift_remove("description");
    if let Some(kind) = spelled_type(&keywords, shape) {
        keywords.insert("type".into(), kind.into());
    }
    if keywords.get("type").is_some_and(|kind| kind == "array") {
        keywords.entry("items").or_insert(json!({}));
    }
    let schema = Value::Object(keywords);
    (schema != json!({"type": "string"})).then_some(schema)
}

/// The one type that a variable's text spells, which the template has to know. A schema that takes both an object and a
/// list, or lists one of these beside another type, has no single one.
fn spelled_type(keywords: &Map<String, Value>, shape: &SchemaShape) -> Option<&'static str> {
    let branches = keywords.get("anyOf").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let has_branch = |kind: &str| branches.iter().any(|branch| branch["type"] == kind);
    let types = keywords.get("type").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let types: Vec<_> = types.iter().filter(|name| *name != "null").collect();
    let has_structure = types.iter().any(|name| *name == "object" || *name == "array");
    if (has_branch("object") && has_branch("array")) || (has_structure && types.len() > 1) {
        return None;
    }
    let may_be_string =
        keywords.get("type").is_some_and(names_string) || branches.iter().any(|branch| names_string(&branch["type"]));
    Some(match shape.kind() {
        Some(kind @ ("object" | "array")) => kind,
        Some(kind) if !may_be_string => kind,
        // Of several plain types, a string can spell every other.
        _ => "string",
    })
}

/// Whether the value of a `type` keyword is `string`, or a list with it.
fn names_string(types: &Value) -> bool {
    types == "string" || types.as_array().is_some_and(|list| list.iter().any(|name| name == "string"))
}

/// A text as the argument of a call in a template.
pub(super) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n"))
}
