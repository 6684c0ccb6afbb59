//! What a saved request takes: its variables, its body and its files, each with a schema.
//!
//! A [`Signature`] is the same whichever way the request came to be, and whether or not it is listed as a tool. What
//! the request's file does not say, such as the schema of a body that stands there as an example, comes from its spec.

mod arguments;
mod mending;
mod reader;
mod summary;

use serde_json::{Map, Value, json};

pub use arguments::TypedArguments;
pub use mending::remove_invisible;
pub use reader::SignatureReader;
pub use summary::summary_of;

/// The inputs of one saved request.
#[derive(Default)]
pub struct Signature {
    pub inputs: Vec<RequestInput>,
}

/// One thing that a call can give a request.
pub struct RequestInput {
    /// The input's name as an argument, which every model provider takes.
    pub name: String,
    pub required: bool,
    /// The JSON Schema of the argument, with a description.
    pub schema: Value,
    pub target: InputTarget,
    /// The field that the value goes out in, if it fills one by itself.
    pub field: Option<WireField>,
}

/// What becomes of an input's value.
#[derive(Clone, PartialEq)]
pub enum InputTarget {
    Variable(String),
    /// The whole body, which a variable may stand for in the request's file.
    Body {
        variable: Option<String>,
        encoding: BodyEncoding,
    },
    File,
}

/// How a value becomes the text of a body.
#[derive(Clone, Copy, PartialEq)]
pub enum BodyEncoding {
    Json,
    /// The file's template is a JSON string around the variable.
    InJsonString,
    Text,
}

/// A field of a request, under the name that the server knows.
#[derive(Clone)]
pub struct WireField {
    pub place: FieldPlace,
    pub name: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FieldPlace {
    Query,
    Header,
    Cookie,
    Form,
}

impl Signature {
    /// The JSON Schema of a call's arguments.
    pub fn input_schema(&self) -> Value {
        let properties: Map<_, _> =
            self.inputs.iter().map(|input| (input.name.clone(), input.schema.clone())).collect();
        let required: Vec<_> = self.inputs.iter().filter(|input| input.required).map(|input| &input.name).collect();
        let mut schema = json!({"type": "object", "properties": properties});
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        schema
    }

    /// The inputs in one line, as in `owner*, page: integer, body*: {title*}`. A star marks a required one.
    pub fn summary(&self) -> String {
        summary_of(&self.input_schema())
    }

    /// The input that gives the variable `name` its value.
    pub fn input_of_variable(&self, name: &str) -> Option<&RequestInput> {
        self.inputs.iter().find(|input| input.variable() == Some(name))
    }

    pub fn body(&self) -> Option<&RequestInput> {
        self.inputs.iter().find(|input| matches!(input.target, InputTarget::Body { .. }))
    }

    pub fn files(&self) -> impl Iterator<Item = &RequestInput> {
        self.inputs.iter().filter(|input| input.target == InputTarget::File)
    }

    /// Each input that fills a field at `place`, with that field's name.
    pub fn fields_at(&self, place: FieldPlace) -> impl Iterator<Item = (&str, &RequestInput)> {
        self.inputs.iter().filter_map(move |input| {
            let field = input.field.as_ref().filter(|field| field.place == place)?;
            Some((field.name.as_str(), input))
        })
    }
}

impl RequestInput {
    pub fn variable(&self) -> Option<&str> {
        match &self.target {
            InputTarget::Variable(name) => Some(name),
            InputTarget::Body { variable, .. } => variable.as_deref(),
            InputTarget::File => None,
        }
    }
}
