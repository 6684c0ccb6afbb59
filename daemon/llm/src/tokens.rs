//! Estimates what a tool list costs. No provider publishes exactly how it counts.

use std::fmt::Write;

use echolot_proto::inspect::models::Provider;
use serde_json::Value;

use crate::providers::{definition, facts};

/// Of a larger list, the start of each tool is counted and the rest is extrapolated.
const MAX_COUNTED_BYTES: usize = 2_000_000;
/// The tokenizer's time grows faster than the length of a word, so it gets no longer text than this.
const CHUNK: usize = 2_048;
const NAMESPACE: &str = "namespace functions {\n\n} // namespace functions";

pub(crate) struct Counter {
    bytes_per_text: usize,
}

impl Counter {
    pub fn for_tools(tools: usize) -> Self {
        Self { bytes_per_text: (MAX_COUNTED_BYTES / tools.max(1)).max(64) }
    }

    /// The cost of each tool, and of the whole list.
    pub fn costs(&self, provider: Provider, tools: &[Value]) -> (Vec<usize>, usize) {
        let facts = facts(provider);
        let cost = |tool| {
            let text =
                if provider == Provider::OpenAi { declaration(tool) } else { definition(provider, tool).to_string() };
            (self.count(&text) * facts.percent).div_ceil(100)
        };
        let each: Vec<_> = tools.iter().map(cost).collect();
        let frame = facts.fixed_tokens + if provider == Provider::OpenAi { self.count(NAMESPACE) } else { 0 };
        let total = if tools.is_empty() { 0 } else { frame + each.iter().sum::<usize>() };
        (each, total)
    }

    pub fn count(&self, text: &str) -> usize {
        let sample = &text[..text.floor_char_boundary(self.bytes_per_text)];
        let (mut rest, mut tokens) = (sample, 0);
        while !rest.is_empty() {
            let (chunk, after) = rest.split_at(rest.floor_char_boundary(CHUNK));
            tokens += tiktoken_rs::o200k_base_singleton().encode_ordinary(chunk).len();
            rest = after;
        }
        tokens * text.len() / sample.len().max(1)
    }
}

/// OpenAI shows a tool to its models as a TypeScript-like declaration.
fn declaration(tool: &Value) -> String {
    let (mut text, schema) = (comment(tool), &tool["inputSchema"]);
    let has_parameters = schema["properties"].as_object().is_some_and(|properties| !properties.is_empty());
    let parameters = if has_parameters { format!("_: {}", type_of(schema)) } else { String::new() };
    let _ = write!(text, "type {} = ({parameters}) => any;\n\n", tool["name"].as_str().unwrap_or_default());
    // Counted once each, so that a reference cannot multiply the work.
    for definition in
        ["$defs", "definitions"].iter().filter_map(|key| schema[key].as_object()).flat_map(|all| all.values())
    {
        text += &type_of(definition);
    }
    text
}

fn comment(described: &Value) -> String {
    described["description"].as_str().unwrap_or_default().lines().map(|line| format!("// {line}\n")).collect()
}

fn type_of(schema: &Value) -> String {
    let union = |parts: Vec<String>| parts.join(" | ");
    if let Some(values) = schema["enum"].as_array() {
        return union(values.iter().map(Value::to_string).collect());
    }
    if let Some(branches) = ["anyOf", "oneOf", "allOf"].iter().find_map(|keyword| schema[keyword].as_array()) {
        return union(branches.iter().map(type_of).collect());
    }
    if let Some(properties) = schema["properties"].as_object() {
        let required: std::collections::HashSet<_> =
            schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let field = |(name, property): (&String, &Value)| {
            let optional = if required.contains(name.as_str()) { "" } else { "?" };
            let default = property.get("default").map(|default| format!(" // default: {default}")).unwrap_or_default();
            format!("{}{name}{optional}: {},{default}\n", comment(property), type_of(property))
        };
        return format!("{{\n{}}}", properties.iter().map(field).collect::<String>());
    }
    match &schema["type"] {
        Value::String(kind) if kind == "array" => format!("{}[]", type_of(&schema["items"])),
        Value::String(kind) => kind.replace("integer", "number"),
        Value::Array(kinds) => union(kinds.iter().filter_map(Value::as_str).map(str::to_owned).collect()),
        _ => "any".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_tool_is_declared_with_comments_unions_and_optional_keys() {
        let properties = json!({
            "sku": {"type": "string", "description": "The article"},
            "sizes": {"type": "array", "items": {"type": "integer"}},
            "unit": {"enum": ["kg", "lb"]},
        });
        let tool = json!({"name": "weigh", "description": "Weighs it", "inputSchema": {"properties": properties, "required": ["sku"]}});
        let expected = "// Weighs it\ntype weigh = (_: {\n// The article\nsku: string,\nsizes?: number[],\n\
                        unit?: \"kg\" | \"lb\",\n}) => any;\n\n";
        assert_eq!(declaration(&tool), expected);
    }

    #[test]
    fn a_huge_text_is_extrapolated_from_its_start() {
        assert_eq!(Counter::for_tools(1).count("hello world"), 2);
        assert_eq!(Counter::for_tools(1_000).count(&" word".repeat(1_000_000)), 1_000_000);
    }
}
