//! The types of a flow's inputs, and of a question's fields.

use echolot_proto::flow::{Input, InputType};
use echolot_proto::{Error, Result};
use echolot_query::schema::violations;
use echolot_workspace::names::did_you_mean;
use serde_json::{Map, Value, json};

use crate::path::kind_of;

/// How values came.
#[derive(Clone, Copy, PartialEq)]
pub enum Given {
    /// Each has its type.
    AsJson,
    /// A text may stand for any type, and a number for its text.
    Loosely,
}

/// A JSON Schema of the inputs that an agent can give, which are all but the secrets.
pub fn schema(inputs: &[Input]) -> Value {
    let open = || inputs.iter().filter(|input| input.kind != InputType::Secret);
    let properties: Map<_, _> = open().map(|input| (input.name.clone(), property(input))).collect();
    let required: Vec<_> = open().filter(|it| it.required && it.default.is_none()).map(|it| &it.name).collect();
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    schema
}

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
    if let Some(Ok(default)) = input.default.clone().map(|default| typed(input, default, Given::Loosely)) {
        property["default"] = default;
    }
    property
}

/// Each input's value: the one given, else its default, else null. `noun` is what messages call one.
pub fn complete(inputs: &[Input], mut given: Map<String, Value>, how: Given, noun: &str) -> Result<Map<String, Value>> {
    let (mut values, mut problems) = (Map::new(), Vec::new());
    for input in inputs {
        let value = given.shift_remove(&input.name).filter(|value| !value.is_null()).map(|value| (value, how));
        let value = match value.or_else(|| Some((input.default.clone()?, Given::Loosely))) {
            Some((value, how)) => typed(input, value, how),
            None if input.required => Err("is missing".to_owned()),
            None => Ok(Value::Null),
        };
        match value {
            Ok(value) => drop(values.insert(input.name.clone(), value)),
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
    let all: Vec<_> = inputs.iter().map(|input| format!("{} ({})", input.name, input.kind)).collect();
    let hint = if all.is_empty() { "It takes none.".to_owned() } else { format!("It takes: {}.", all.join(", ")) };
    Err(Error::usage(problems.join(" ")).hint(hint))
}

/// The error completes a sentence about the input.
pub(crate) fn typed(input: &Input, value: Value, how: Given) -> Result<Value, String> {
    let value = if how == Given::Loosely { loosened(input.kind, value) } else { value };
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
    input.schema.as_ref().map_or(Ok(()), |schema| fit(schema, &value)).map(|()| value)
}

pub(crate) fn fit(schema: &Value, value: &Value) -> Result<(), String> {
    match violations(schema, value) {
        Ok(found) if found.is_empty() => Ok(()),
        Ok(found) => Err(format!("does not fit its schema ({})", found.join("; "))),
        Err(why) => Err(format!("cannot be checked against its schema, since {why}")),
    }
}

fn loosened(kind: InputType, value: Value) -> Value {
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
