//! Picks what can be offered to agents from a server's greeting and its list of tools.

use echolot_llm::looks_like_attack;
use echolot_mcp_client::{McpFailure, ServerGreeting, ServerListing};
use echolot_proto::text::shorten;
use echolot_redact::Redactor;
use serde_json::{Map, Value, json};

use super::cache_file::is_same_as_in_format_1;
use super::definition::{self, mask_definitions};
use crate::tool_cache::ToolCache;

const MAX_TOOLS: usize = 10_000;
/// How many sentences about tools that are left out are kept.
const MAX_LEFT_OUT: usize = 20;
const MAX_INSTRUCTIONS: usize = 8_000;

/// What agents get of a server's listing. All of it is masked.
pub struct UsableTools {
    /// The definition of each tool, by name.
    pub tools: Map<String, Value>,
    /// A sentence for each tool that cannot be listed.
    pub left_out: Vec<String>,
}

/// Tidies, masks and checks the tools of `listing`. One that is the same among the `cached` has been through that.
pub fn usable_tools(listing: &ServerListing, cached: &Map<String, Value>, redactor: &Redactor) -> UsableTools {
    let mut tools = Map::new();
    let mut left_out: Vec<_> = listing.malformed.iter().map(|(_, why)| why.clone()).collect();
    for tool in listing.items.iter().take(MAX_TOOLS) {
        let Some(name) = tool["name"].as_str() else { continue };
        if is_only_for_apps(tool) {
            continue;
        }
        let mut tidied = definition::tidy(tool);
        if cached.get(name) != Some(&tidied) {
            mask_definitions([&mut tidied], redactor);
            if let Some(flaw) = definition::flaw(&tidied) {
                left_out.push(format!("The tool `{name}` is left out: {flaw}."));
                continue;
            }
        }
        if !redactor.finds_secret(name.as_bytes()) {
            tools.entry(name).or_insert(tidied);
        }
    }
    if listing.items.len() > MAX_TOOLS {
        left_out.push(format!("Only its first {MAX_TOOLS} tools are listed."));
    }
    let left_out = left_out.iter().take(MAX_LEFT_OUT).map(|sentence| redactor.text(sentence)).collect();
    UsableTools { tools, left_out }
}

/// Whether the tool is meant to be called by a server's own user interface, and not by a model.
fn is_only_for_apps(tool: &Value) -> bool {
    tool["_meta"]["ui"]["visibility"].as_array().is_some_and(|audience| !audience.iter().any(|who| who == "model"))
}

/// Why the tools could not be read. A server that declares none need not be able to list them.
pub fn failure_of<'a>(greeting: &ServerGreeting, listing: &'a ServerListing) -> Option<&'a McpFailure> {
    let has_no_tools = greeting.capabilities.is_object() && greeting.capabilities["tools"].is_null();
    listing.failure.as_ref().filter(|failure| !(has_no_tools && failure.rpc_error().is_some()))
}

/// The tools that count as seen, once `tools` have been listed.
///
/// Whoever adds a server takes its first list as it is, but for a tool that looks like an attack. A tool that comes
/// later has to be shown to a person.
pub fn seen_tools(old: &ToolCache, listing: &ServerListing, tools: &Map<String, Value>) -> Map<String, Value> {
    let mut seen = old.seen.clone();
    let is_first_list = old.settings.is_empty();
    for listed in &listing.items {
        let Some((name, now)) = listed["name"].as_str().and_then(|name| tools.get_key_value(name)) else { continue };
        let was_seen_in_format_1 =
            old.format == 1 && seen.get(name).is_some_and(|before| is_same_as_in_format_1(before, listed, now));
        if was_seen_in_format_1 || (is_first_list && !looks_like_attack(now)) {
            seen.insert(name.clone(), now.clone());
        }
    }
    seen
}

/// The server's instructions as an agent gets them, or a sentence on why it does not.
pub fn usable_instructions(greeting: &ServerGreeting, redactor: &Redactor) -> Result<Option<String>, String> {
    let Some(text) = greeting.instructions.as_deref().filter(|text| !text.trim().is_empty()) else { return Ok(None) };
    if looks_like_attack(&text.into()) {
        return Err(
            "Its instructions are left out, since they look like an attack. `echolot mcp check` shows them.".into()
        );
    }
    Ok(Some(shorten(&redactor.text(text), MAX_INSTRUCTIONS)))
}

/// Those of the server's capabilities that Echolot passes on beside its tools.
pub fn offers_of(greeting: &ServerGreeting) -> Value {
    let declared =
        ["resources", "prompts", "completions"].into_iter().filter(|name| greeting.capabilities[name].is_object());
    Value::Object(declared.map(|name| (name.to_owned(), json!({}))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_person_saw_in_format_1_stays_seen_unless_it_has_changed() {
        let tool = |name: &str, description: &str| {
            let annotations = json!({"readOnlyHint": true, "title": "Tides"});
            json!({"name": name, "description": description, "inputSchema": {"type": "object"}, "annotations": annotations})
        };
        let stored =
            json!({"description": "Reads.", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}});
        let stored = json!({"same": stored, "changed": stored});
        let file = json!({"format": 1, "settings": "a", "tools": stored, "seen": stored, "left_out": []});
        let old: ToolCache = serde_json::from_value(file).unwrap();

        let mut listing = ServerListing::default();
        listing.items = vec![tool("same", "Reads."), tool("changed", "Writes."), tool("new", "Reads.")];
        let tools = usable_tools(&listing, &old.tools, &Redactor::default()).tools;
        let cache = ToolCache { seen: seen_tools(&old, &listing, &tools), tools, ..old };
        assert_eq!(["same", "changed", "new"].map(|name| cache.has_changed(name)), [false, true, true]);
    }
}
