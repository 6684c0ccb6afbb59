//! Whether a listed item or a result has the shape that the specification gives it.
//!
//! Each function returns the first flaw, as a JSON path and what is wrong there. Unknown fields are fine.

use echolot_proto::inspect::check::Era;
use serde_json::Value;

use crate::Kind;
use echolot_proto::text::child_path;

type Checked = Result<(), String>;

pub(crate) fn item_flaw(kind: Kind, item: &Value, era: Era) -> Option<String> {
    item_shape(kind, &At { value: Some(item), path: "$".to_owned() }, era).err()
}

pub(crate) fn result_flaw(method: &str, result: &Value) -> Option<String> {
    let result = At { value: Some(result), path: "$".to_owned() };
    let checked = match method {
        "tools/call" => result.get("content").each(content_shape).and(result.get("isError").may_be("a boolean")),
        "resources/read" => result.get("contents").each(resource_shape),
        "prompts/get" => result
            .get("messages")
            .each(|message| message.get("role").must_be("a string").and(content_shape(&message.get("content")))),
        _ => Ok(()),
    };
    result.must_be("an object").and(checked).err()
}

fn item_shape(kind: Kind, item: &At, era: Era) -> Checked {
    item.must_be("an object")?;
    item.get(kind.key()).must_be("a string")?;
    item.get("name").must_be("a string")?;
    ["title", "description", "mimeType"].iter().try_for_each(|field| item.get(field).may_be("a string"))?;
    item.get("annotations").may_be("an object")?;
    match kind {
        Kind::Tools => {
            object_schema(&item.get("inputSchema"))?;
            let hints = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
            hints.iter().try_for_each(|hint| item.get("annotations").get(hint).may_be("a boolean"))?;
            // From the stateless revision on, a result may be any JSON value.
            item.get("outputSchema").if_present(|schema| match era {
                Era::Session => object_schema(schema),
                Era::Stateless => schema.must_be("an object"),
            })
        }
        Kind::Prompts => item.get("arguments").if_present(|arguments| {
            arguments.each(|argument| {
                argument.get("name").must_be("a string").and(argument.get("required").may_be("a boolean"))
            })
        }),
        Kind::Resources | Kind::ResourceTemplates => Ok(()),
    }
}

fn object_schema(schema: &At) -> Checked {
    schema.must_be("an object")?;
    let kind = schema.get("type");
    if kind.value.is_none_or(|kind| kind != "object") {
        let found = kind.value.map_or_else(|| "missing".to_owned(), Value::to_string);
        return Err(format!("{} is {found}, and must be \"object\"", kind.path));
    }
    schema.get("properties").may_be("an object")?;
    for name in schema.get("properties").value.and_then(Value::as_object).into_iter().flat_map(|all| all.keys()) {
        let property = schema.get("properties").get(name);
        property.must_be("a boolean").or_else(|_| property.must_be("an object"))?;
    }
    schema.get("required").if_present(|names| names.each(|name| name.must_be("a string")))
}

fn content_shape(block: &At) -> Checked {
    block.must_be("an object")?;
    block.get("type").must_be("a string")?;
    match block.get("type").value.and_then(Value::as_str) {
        Some("text") => block.get("text").must_be("a string"),
        Some("image" | "audio") => block.get("data").must_be("a string").and(block.get("mimeType").must_be("a string")),
        Some("resource_link") => block.get("uri").must_be("a string"),
        Some("resource") => resource_shape(&block.get("resource")),
        _ => Err(format!("{} is no known kind of content", block.get("type").path)),
    }
}

fn resource_shape(resource: &At) -> Checked {
    resource.get("uri").must_be("a string")?;
    resource.get("blob").must_be("a string").or_else(|_| resource.get("text").must_be("a string"))
}

/// A place in a JSON value, which may be empty.
struct At<'a> {
    value: Option<&'a Value>,
    path: String,
}

impl<'a> At<'a> {
    fn get(&self, key: &str) -> At<'a> {
        At { value: self.value.and_then(|value| value.get(key)), path: child_path(&self.path, key) }
    }

    fn must_be(&self, expected: &str) -> Checked {
        let found = match self.value {
            None => "missing",
            Some(Value::Null) => "null",
            Some(Value::Bool(_)) => "a boolean",
            Some(Value::Number(_)) => "a number",
            Some(Value::String(_)) => "a string",
            Some(Value::Array(_)) => "an array",
            Some(Value::Object(_)) => "an object",
        };
        if found == expected { Ok(()) } else { Err(format!("{} is {found}, and must be {expected}", self.path)) }
    }

    fn may_be(&self, expected: &str) -> Checked {
        self.if_present(|at| at.must_be(expected).map_err(|flaw| flaw + " or be left out"))
    }

    fn if_present(&self, check: impl FnOnce(&Self) -> Checked) -> Checked {
        if self.value.is_some() { check(self) } else { Ok(()) }
    }

    fn each(&self, check: impl Fn(&At) -> Checked) -> Checked {
        self.must_be("an array")?;
        let mut items = self.value.and_then(Value::as_array).into_iter().flatten().enumerate();
        items.try_for_each(|(index, item)| check(&At { value: Some(item), path: format!("{}[{index}]", self.path) }))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_flaw_has_its_path() {
        let tool = |schema: Value| json!({"name": "a", "inputSchema": schema});
        let cases = [
            (json!("a"), "$ is a string"),
            (json!({"inputSchema": {"type": "object"}}), "$.name is missing"),
            (json!({"name": "a", "description": null}), "$.description is null"),
            (json!({"name": "a"}), "$.inputSchema is missing"),
            (tool(json!({"type": "array"})), "$.inputSchema.type is \"array\""),
            (tool(json!({"type": "object", "properties": []})), "$.inputSchema.properties is an array"),
            (tool(json!({"type": "object", "properties": {"a b": "string"}})), "$.inputSchema.properties[\"a b\"] is"),
            (tool(json!({"type": "object", "required": [1]})), "$.inputSchema.required[0] is a number"),
        ];
        for (tool, start) in cases {
            let flaw = item_flaw(Kind::Tools, &tool, Era::Session).unwrap();
            assert!(flaw.starts_with(start), "{flaw}");
        }
    }

    #[test]
    fn only_a_stateless_tool_may_return_an_array() {
        let tool = json!({"name": "a", "inputSchema": {"type": "object"}, "outputSchema": {"type": "array"}});
        assert!(item_flaw(Kind::Tools, &tool, Era::Session).is_some());
        assert_eq!(item_flaw(Kind::Tools, &tool, Era::Stateless), None);
    }
}
