//! What a process remembers of one workspace's MCP servers.

use std::path::PathBuf;
use std::sync::Arc;

use echolot_request::WorkspaceFacts;
use tokio::sync::watch;

use crate::server_log::ServerLogs;
use crate::tool_cache::ToolCaches;

/// The cached tools and the logs of one workspace's MCP servers, which outlast any call.
pub struct ServerMemory {
    pub facts: Arc<WorkspaceFacts>,
    /// The folder in the state directory that has a file with each plugin's tools.
    pub tools_folder: PathBuf,
    pub tools: ToolCaches,
    pub logs: ServerLogs,
    /// Counts the changes to what the workspace offers agents, such as a plugin's new list of tools.
    pub offer_changes: watch::Sender<u64>,
}

impl ServerMemory {
    pub fn new(facts: Arc<WorkspaceFacts>, tools_folder: PathBuf) -> Self {
        let offer_changes = watch::Sender::default();
        Self { facts, tools_folder, tools: ToolCaches::default(), logs: ServerLogs::default(), offer_changes }
    }

    /// Wakes whoever tells agents that their list of tools has changed.
    pub fn note_offer_change(&self) {
        self.offer_changes.send_modify(|changes| *changes += 1);
    }
}
