//! The cached tools of plugins, so that listing them needs no connection, and so that a change to one shows.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::SystemTime;

use echolot_common::short_digest;
use echolot_mcp_client::ServerListing;
use echolot_proto::inspect::servers::ChangedTool;
use echolot_proto::lock;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One plugin's tools, as its file in the state directory has them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCache {
    /// The version of the file's format.
    pub format: u32,
    /// A digest of the server's settings at the time of the listing.
    pub settings: String,
    /// The definition of each tool, by name.
    pub tools: Map<String, Value>,
    /// Each tool as it was first listed, or as a person last saw it. One that is gone stays, since it may come back.
    pub seen: Map<String, Value>,
    /// A sentence for each tool that cannot be listed.
    pub left_out: Vec<String>,
    /// What the server tells a model about itself.
    #[serde(default)]
    pub instructions: Option<String>,
    /// The server's capabilities, which say whether it has more to offer than tools.
    #[serde(default)]
    pub capabilities: Value,
}

impl ToolCache {
    /// Whether `tool` is listed, and is not as a person last saw it.
    pub fn has_changed(&self, tool: &str) -> bool {
        self.tools.get(tool).is_some_and(|now| self.seen.get(tool) != Some(now))
    }

    /// How `tool` differs from what a person last saw, if it does.
    pub fn change(&self, server: &str, tool: &str) -> Option<ChangedTool> {
        if !self.has_changed(tool) {
            return None;
        }
        let before = self.seen.get(tool).map(|seen| format!("{seen:#}\n")).unwrap_or_default();
        let now = format!("{:#}\n", self.tools.get(tool).unwrap_or_default());
        Some(ChangedTool {
            server: server.to_owned(),
            tool: tool.to_owned(),
            difference: similar::TextDiff::from_lines(&before, &now).unified_diff().header("before", "now").to_string(),
            digest: short_digest(&now, 16),
        })
    }
}

/// What the process holds of each of a workspace's plugins.
#[derive(Default)]
pub struct ToolCaches {
    by_slug: Mutex<HashMap<String, CachedTools>>,
}

impl ToolCaches {
    /// Runs `work` on what is held of one plugin. All plugins are locked meanwhile.
    pub fn with<T>(&self, slug: &str, work: impl FnOnce(&mut CachedTools) -> T) -> T {
        let mut by_slug = lock(&self.by_slug);
        work(by_slug.entry(slug.to_owned()).or_default())
    }
}

/// One plugin's cache in memory, and the state of listing its tools.
#[derive(Default)]
pub struct CachedTools {
    pub cache: Arc<ToolCache>,
    /// When the cache's file was last written, as far as this process has seen. Another process may write it too.
    pub file_modified: Option<SystemTime>,
    /// The latest listing that was offered to the cache, so that none is worked through twice.
    pub last_listing: Weak<ServerListing>,
    /// Why the tools could not be listed the last time.
    pub obstacle: Option<String>,
    /// The lock that is held while the tools are being listed.
    pub listing_lock: Arc<tokio::sync::Mutex<()>>,
}
