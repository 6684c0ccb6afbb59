//! An operation as a reader wants it: in one piece, whichever version the document has.

use serde_json::{Map, Value, json};

use crate::{MediaBody, MessageDirection, Spec, SpecOperation, SpecParameter, standalone_schema};

/// Describes an operation as JSON. References are followed, and large schemas are cut off.
pub fn outline_operation(operation: SpecOperation) -> Value {
    let spec = operation.spec;
    let security: Vec<_> = operation.security().iter().flatten().map(|scheme| scheme.name).collect();
    let parameters: Vec<_> =
        operation.parameters().iter().map(|parameter| outline_parameter(spec, parameter)).collect();
    let bodies = operation.body();
    let body = (!bodies.is_empty()).then(|| outline_content(spec, &bodies, MessageDirection::Request));
    let mut responses = Map::new();
    for response in operation.responses() {
        responses.insert(response.key.into(), outline_content(spec, &response.content(), MessageDirection::Response));
    }
    without_empty_members(json!({
        "operation": operation.key(),
        "id": operation.id(),
        "summary": operation.summary(),
        "description": operation.description(),
        "security": security,
        "parameters": parameters,
        "body": body,
        "responses": responses,
    }))
}

fn outline_parameter(spec: &Spec, parameter: &SpecParameter) -> Value {
    without_empty_members(json!({
        "name": parameter.name,
        "in": parameter.location.name(),
        "required": parameter.required,
        "description": parameter.description,
        "schema": outline_schema(spec, parameter.schema, MessageDirection::Request),
    }))
}

/// Names all media types and examples, and shows the schema of the first type.
fn outline_content(spec: &Spec, bodies: &[MediaBody], direction: MessageDirection) -> Value {
    let types: Vec<_> = bodies.iter().map(|body| body.media_type).collect();
    let examples: Vec<_> = bodies.iter().flat_map(|body| &body.examples).filter_map(|example| example.name).collect();
    let schema = bodies.first().and_then(|body| outline_schema(spec, &body.schema, direction));
    without_empty_members(json!({"types": types, "schema": schema, "examples": examples}))
}

fn outline_schema(spec: &Spec, schema: &Value, direction: MessageDirection) -> Option<Value> {
    (!schema.is_null()).then(|| standalone_schema(spec, schema, direction))
}

/// Takes out the members that are null or an empty list.
fn without_empty_members(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null() && !value.as_array().is_some_and(Vec::is_empty));
    }
    object
}
