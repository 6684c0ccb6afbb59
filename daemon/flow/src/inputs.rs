//! Checks values against a flow's inputs or a question's fields, and describes those as a JSON Schema.

use echolot_proto::flow::{Input, InputType};
use echolot_proto::{Error, Result};
use echolot_query::schema::violations;
use echolot_workspace::names::did_you_mean;
use serde_json::{Map, Value, json};

use crate::path::kind_of;

/// How strictly the types of given values are taken.
#[derive(Clone, Copy, PartialEq)]
pub enum InputTyping {
    /// Each value must have its input's type.
    AsJson,
    /// A text may stand for any type, and a number for its text.
    Loosely,
}

/// Returns each input's value: the one given, or else its default, or else null. Fails with all the problems that the
/// given values have. `noun` is what those messages call an input.
pub fn complete(
    inputs: &[Input],
    mut given: Map<String, Value>,
    typing: InputTyping,
    noun: &str,
) -> Result<Map<String, Value>> {
    let mut values = Map::new();
    let mut problems = Vec::new();
    for input in inputs {
        match value_of(input, given.shift_remove(&input.name), typing) {
            Ok(value) => {
                values.insert(input.name.clone(), value);
            }
            Err(problem) => problems.push(format!("The {noun} `{}` {problem}.", input.name)),
        }
    }
    for name in given.keys() {
        let suggestion = did_you_mean(name, inputs.iter().map(|input| &input.name)).unwrap_or_default();
        problems.push(format!("There is no {noun} `{name}`. {suggestion}").trim_end().to_owned());
    }
    if problems.is_empty() {
        return Ok(values);
    }
    let taken: Vec<_> = inputs.iter().map(|input| format!("{} ({})", input.name, input.kind)).collect();
    let hint = if taken.is_empty() { "It takes none.".to_owned() } else { format!("It takes: {}.", taken.join(", ")) };
    Err(Error::usage(problems.join(" ")).hint(hint))
}

/// Returns the value of one input. The error completes a sentence about the input.
fn value_of(input: &Input, given: Option<Value>, typing: InputTyping) -> Result<Value, String> {
    if let Some(value) = given.filter(|value| !value.is_null()) {
        return typed(input, value, typing);
    }
    match typed_default(input) {
        Some(default) => default,
        None if input.required => Err("is missing".to_owned()),
        None => Ok(Value::Null),
    }
}

/// Returns an input's default in the input's type, or `None` if it has no default.
pub(crate) fn typed_default(input: &Input) -> Option<Result<Value, String>> {
    let default = input.default.clone()?;
    Some(typed(input, default, InputTyping::Loosely))
}

/// Returns a JSON Schema of the inputs that an agent can give, which are all but the secrets.
pub fn schema(inputs: &[Input]) -> Value {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for input in inputs.iter().filter(|input| input.kind != InputType::Secret) {
        properties.insert(input.name.clone(), property(input));
        if input.required && input.default.is_none() {
            required.push(&input.name);
        }
    }
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    schema
}

/// Returns the JSON Schema of one input.
fn property(input: &Input) -> Value {
    let mut property = input.schema.clone().filter(Value::is_object).unwrap_or_else(|| match input.kind {
        InputType::Any => json!({"type": ["string", "number", "boolean", "object", "array"], "items": {}}),
        InputType::Text | InputType::Secret => json!({"type": "string"}),
        InputType::Number => json!({"type": "number"}),
        InputType::Bool => json!({"type": "boolean"}),
        InputType::Object => json!({"type": "object"}),
        InputType::List => json!({"type": "array", "items": {}}),
    });
    property["description"] = input.description.clone().unwrap_or_else(|| format!("The {}.", input.name)).into();
    if let Some(Ok(default)) = typed_default(input) {
        property["default"] = default;
    }
    property
}

/// Returns a value in the type of its input. The error completes a sentence about the input.
fn typed(input: &Input, value: Value, typing: InputTyping) -> Result<Value, String> {
    let value = if typing == InputTyping::Loosely { coerce(input.kind, value) } else { value };
    let (fits, wanted) = match input.kind {
        InputType::Any => (true, ""),
        InputType::Text | InputType::Secret => (value.is_string(), "text"),
        InputType::Number => (value.is_number(), "a number"),
        InputType::Bool => (value.is_boolean(), "true or false"),
        InputType::Object => (value.is_object(), "an object"),
        InputType::List => (value.is_array(), "a list"),
    };
    if !fits {
        return Err(format!("must be {wanted}, and is {}", kind_of(&value)));
    }
    if let Some(schema) = &input.schema {
        ensure_fit(schema, &value)?;
    }
    Ok(value)
}

/// Checks a value against a JSON Schema. The error completes a sentence about the value.
pub(crate) fn ensure_fit(schema: &Value, value: &Value) -> Result<(), String> {
    match violations(schema, value) {
        Ok(found) if found.is_empty() => Ok(()),
        Ok(found) => Err(format!("does not fit its schema ({})", found.join("; "))),
        Err(why) => Err(format!("cannot be checked against its schema, since {why}")),
    }
}

/// Converts a value to a type where it can, and otherwise leaves it as it is.
fn coerce(kind: InputType, value: Value) -> Value {
    match (kind, value) {
        (InputType::Text | InputType::Secret, value @ (Value::Number(_) | Value::Bool(_))) => value.to_string().into(),
        (InputType::Text | InputType::Secret, value) => value,
        (InputType::Bool, Value::String(text)) => match text.trim().to_lowercase().as_str() {
            "true" | "yes" | "y" => true.into(),
            "false" | "no" | "n" => false.into(),
            _ => text.into(),
        },
        (_, Value::String(text)) => serde_json::from_str(&text).unwrap_or(text.into()),
        (_, value) => value,
    }
}
