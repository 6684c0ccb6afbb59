//! Picks the tools that can be offered to agents from a server's listing.

use echolot_mcp_client::ServerListing;
use echolot_redact::Redactor;
use serde_json::{Map, Value};

use super::definition::{self, mask_definitions};

const MAX_TOOLS: usize = 10_000;
/// How many sentences about tools that are left out are kept.
const MAX_LEFT_OUT: usize = 20;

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
