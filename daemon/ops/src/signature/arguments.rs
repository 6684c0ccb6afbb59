//! Checks a call's arguments against a signature, and turns them into what a send takes.

use echolot_flow::text_of;
use echolot_proto::send::Pair;
use echolot_proto::text::literal_template;
use echolot_proto::{Error, Result};
use echolot_query::schema::{own_types, violations};
use echolot_workspace::names::did_you_mean;
use serde_json::{Map, Value};

use super::{BodyEncoding, InputTarget, RequestInput, Signature};
use crate::file_order::FileOrder;

/// The arguments of a call, by what becomes of them. Its texts are templates that stand for themselves.
#[derive(Default)]
pub struct TypedArguments {
    pub variables: Vec<Pair>,
    pub body: Option<String>,
    pub files: Vec<FileOrder>,
}

impl TypedArguments {
    /// Fails with what is wrong unless `given` fits the signature of the request at `path`.
    pub fn of(signature: &Signature, path: &str, mut given: Map<String, Value>) -> Result<Self> {
        let wrong = |what: String| {
            Error::usage(format!("Wrong arguments: {what}")).hint(format!(
                "It takes: {}. If that is wrong about the server, send_request sends unchecked: give it the path \
                 `{path}`, `variables` and `body`.",
                signature.summary()
            ))
        };
        given.retain(|_, value| !value.is_null());
        let mut arguments = Self::default();
        for (name, value) in &mut given {
            let Some(input) = signature.inputs.iter().find(|input| input.name == *name) else {
                let suggestion = did_you_mean(name, signature.inputs.iter().map(|input| &input.name));
                return Err(wrong(format!("there is no `{name}`. {}", suggestion.unwrap_or_default())));
            };
            respell(value, &input.schema);
            arguments.add(input, value).map_err(|cause| wrong(format!("`{name}`: {cause}.")))?;
        }
        let violations = violations(&signature.input_schema(), &given.into()).unwrap_or_default();
        if !violations.is_empty() {
            return Err(wrong(violations.join("; ")));
        }
        Ok(arguments)
    }

    fn add(&mut self, input: &RequestInput, value: &Value) -> serde_json::Result<()> {
        let (variable, text) = match &input.target {
            InputTarget::Variable(name) => (Some(name), text_of(value)),
            InputTarget::Body { variable, encoding } => match encoding {
                BodyEncoding::Json => (variable.as_ref(), value.to_string()),
                BodyEncoding::InJsonString if !value.is_string() => (None, value.to_string()),
                BodyEncoding::InJsonString | BodyEncoding::Text => (variable.as_ref(), text_of(value)),
            },
            InputTarget::File => {
                for file in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                    let name = input.field.as_ref().map(|field| field.name.clone());
                    self.files.push(FileOrder { name, ..serde_json::from_value(file.clone())? });
                }
                return Ok(());
            }
        };
        match variable {
            Some(name) => self.variables.push(Pair::new(name, literal_template(&text))),
            None => self.body = Some(literal_template(&text)),
        }
        Ok(())
    }
}

/// Takes a value in the type that its schema wants, where a model has spelled the same thing in another: a number for
/// its text, or JSON text for an object or a list.
fn respell(value: &mut Value, schema: &Value) {
    let types = own_types(schema);
    let takes_structure = types.is_empty() || types.contains(&"object") || types.contains(&"array");
    if types == ["string"] {
        *value = text_of(value).into();
    } else if let Some(text) = value.as_str().filter(|_| takes_structure)
        && let Ok(structure @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text)
    {
        *value = structure;
    }
}
