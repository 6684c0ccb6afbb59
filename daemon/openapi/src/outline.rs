//! An operation as a reader wants it: in one piece, whichever version the document has.

use serde_json::{Map, Value, json};

use crate::{Direction, Media, Operation, Parameter};

impl Operation<'_> {
    /// References are followed, and large schemas are cut off.
    pub fn outline(&self) -> Value {
        let schema = |schema: &Value, direction| (!schema.is_null()).then(|| self.spec.standalone(schema, direction));
        let parameter = |it: &Parameter| {
            let schema = schema(it.schema, Direction::Request);
            filled(
                json!({"name": it.name, "in": it.place.name(), "required": it.required, "description": it.description, "schema": schema}),
            )
        };
        let content = |all: &[Media], direction| {
            let types: Vec<_> = all.iter().map(|media| media.name).collect();
            let examples: Vec<_> = all.iter().flat_map(|media| &media.examples).filter_map(|it| it.name).collect();
            let schema = all.first().and_then(|media| schema(&media.schema, direction));
            filled(json!({"types": types, "schema": schema, "examples": examples}))
        };
        let responses =
            self.responses().into_iter().map(|it| (it.key.into(), content(&it.content(), Direction::Response)));
        filled(json!({
            "operation": self.key(),
            "id": self.id(),
            "summary": self.summary(),
            "description": self.description(),
            "security": self.security().iter().flatten().map(|(scheme, _)| scheme).collect::<Vec<_>>(),
            "parameters": self.parameters().iter().map(parameter).collect::<Vec<_>>(),
            "body": Some(self.body()).filter(|all| !all.is_empty()).map(|all| content(&all, Direction::Request)),
            "responses": responses.collect::<Map<_, _>>(),
        }))
    }
}

fn filled(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, it| !it.is_null() && it.as_array().is_none_or(|items| !items.is_empty()));
    }
    object
}
