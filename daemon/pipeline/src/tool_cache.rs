//! A plugin's tools on disk, so that listing them needs no connection, and so that a change shows.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::SystemTime;

use echolot_common::short_digest;
use echolot_mcp_client::ServerListing;
use echolot_proto::inspect::servers::ChangedTool;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// By slug.
#[derive(Default)]
pub struct ToolCaches(pub Mutex<HashMap<String, CachedTools>>);

#[derive(Default)]
pub struct CachedTools {
    pub shelf: Arc<ToolCache>,
    /// When its file was written. Another process may do that too.
    pub written: Option<SystemTime>,
    pub taken: Weak<ServerListing>,
    pub obstacle: Option<String>,
    pub listing: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCache {
    pub format: u32,
    /// A digest of the settings that the server was reached with.
    pub settings: String,
    pub tools: Map<String, Value>,
    /// Each tool as it was first listed, or as a person last saw it. One that is gone stays, since it may come back.
    pub seen: Map<String, Value>,
    /// A sentence for each tool that cannot be listed.
    pub left_out: Vec<String>,
}

impl ToolCache {
    pub fn has_changed(&self, tool: &str) -> bool {
        self.tools.get(tool).is_some_and(|now| self.seen.get(tool) != Some(now))
    }

    pub fn change(&self, server: &str, tool: &str) -> Option<ChangedTool> {
        let [before, now] =
            [self.seen.get(tool), self.tools.get(tool)].map(|it| format!("{:#}\n", it.unwrap_or_default()));
        self.has_changed(tool).then(|| ChangedTool {
            server: server.to_owned(),
            tool: tool.to_owned(),
            difference: similar::TextDiff::from_lines(&before, &now).unified_diff().header("before", "now").to_string(),
            digest: short_digest(&now, 16),
        })
    }
}
