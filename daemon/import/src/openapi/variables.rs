//! A request's own variables, which are its arguments when it is a tool.

use std::collections::HashSet;

use echolot_openapi::{Direction, Spec, Style};
use echolot_proto::text::{literal_template, shorten};
use echolot_redact::names::looks_like_credential;
use echolot_workspace::names;
use serde_json::{Map, Value, json};

use super::lock::Names;
use super::parts::Parts;

const MAX_DESCRIPTION: usize = 400;
const MAX_NAME: usize = 56;

/// A parameter, a form's field or a whole body.
pub(super) struct Input<'a> {
    pub name: &'a str,
    pub description: Option<&'a str>,
    pub required: bool,
    pub schema: &'a Value,
    /// Only for one that is required.
    pub example: Option<String>,
}

/// How a parameter or a form's field is written.
#[derive(Clone, Copy)]
pub(super) struct Serialization {
    pub style: Style,
    pub explode: bool,
    pub allows_reserved: bool,
    pub is_json: bool,
}

pub(super) struct Variables<'a> {
    spec: &'a Spec,
    names: &'a Names,
    taken: HashSet<String>,
    pub parts: Parts,
}

impl<'a> Variables<'a> {
    pub fn new(spec: &'a Spec, names: &'a Names) -> Self {
        Self { spec, names, taken: HashSet::new(), parts: Parts::new() }
    }

    /// Returns the variable's name.
    pub fn add(&mut self, input: Input) -> String {
        let name = self.free_name(input.name);
        let (mut schema, shape) =
            (self.spec.standalone(input.schema, Direction::Request), self.spec.shape(input.schema));
        let mut keys = Map::new();
        if let Some(description) = input.description.or(shape.description()) {
            keys.insert("description".into(), shorten(description, MAX_DESCRIPTION).into());
        }
        keys.insert("required".into(), input.required.into());
        if let Some(schema) = schema.as_object_mut() {
            schema.shift_remove("description");
            // A variable is text, so the template has to know which type that text spells.
            let branches = || schema.get("anyOf").and_then(Value::as_array).into_iter().flatten();
            if !["object", "array"].iter().all(|kind| branches().any(|branch| branch["type"] == *kind)) {
                // Of several plain types, a string can spell every other.
                let types = schema.get("type").into_iter().chain(branches().map(|branch| &branch["type"]));
                let may_be_text =
                    types.flat_map(|it| it.as_array().into_iter().flatten().chain([it])).any(|it| it == "string");
                let kind = shape.kind().filter(|kind| !may_be_text || matches!(*kind, "object" | "array"));
                schema.insert("type".into(), kind.unwrap_or("string").into());
            }
            if schema.get("type").is_some_and(|kind| kind == "array") {
                schema.entry("items").or_insert(json!({}));
            }
        }
        if schema.is_object() && schema != json!({"type": "string"}) {
            keys.insert("schema".into(), schema.to_string().into());
        }
        if let Some(example) = input.example.filter(|example| input.required && !example.is_empty()) {
            // A sample is no secret, whatever it is called.
            keys.extend(looks_like_credential(&name).then(|| ("secret".into(), false.into())));
            self.parts.push((format!("example {name}"), literal_template(&example).into()));
        }
        self.parts.push((format!("variable {name}"), keys.into()));
        name
    }

    /// The text of the given example if that fits the schema, or else of a made-up one.
    pub fn sample(&self, schema: &Value, given: Option<&Value>) -> String {
        let given = given.filter(|value| *value != "" && self.spec.shape(schema).may_be(value));
        match self.spec.fitting_example(schema, given, Direction::Request) {
            Value::String(text) if text.is_empty() => "text".into(),
            Value::String(text) => text,
            other => other.to_string(),
        }
    }

    /// As in `, 'form*'`. It is left out for a plain single value, which is then never taken for JSON.
    pub fn style_argument(&self, schema: &Value, serialization: Serialization) -> String {
        let Serialization { style, explode, allows_reserved, is_json } = serialization;
        let kind = self.spec.shape(schema).kind();
        let is_spread = matches!(kind, Some("array" | "object")) || matches!(style, Style::Label | Style::Matrix);
        let reserved = if allows_reserved { "+" } else { "" };
        match style.name() {
            Some(name) if is_spread => {
                format!(", '{name}{}{reserved}'", if explode && style != Style::DeepObject { "*" } else { "" })
            }
            // A value of any other type is given as JSON already.
            _ if is_json && kind == Some("string") => ", 'json'".to_owned(),
            _ if allows_reserved => ", 'text+'".to_owned(),
            _ => String::new(),
        }
    }

    /// One that a template and a model's tool call can both spell, and that hides none of the folder's own.
    fn free_name(&mut self, wanted: &str) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let wanted = if wanted.is_ascii() { wanted.to_owned() } else { names::slug(wanted) };
        let words: Vec<_> = wanted.split(|c| !is_plain(c)).filter(|word| !word.is_empty()).collect();
        let mut base: String = words.join("_").chars().take(MAX_NAME).collect();
        let is_shared = base == self.names.base || base.starts_with(&format!("{}-", self.names.prefix));
        if is_shared || !base.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            base.insert(0, '_');
        }
        let numbered = (1..).map(|number| if number == 1 { base.clone() } else { format!("{base}_{number}") });
        numbered.into_iter().find(|name| self.taken.insert(name.clone())).unwrap_or_default()
    }
}

/// A text as the argument of a call in a template.
pub(super) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n"))
}
