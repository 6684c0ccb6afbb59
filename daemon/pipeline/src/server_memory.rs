//! What a process remembers of one workspace's MCP servers.

use std::path::PathBuf;
use std::sync::Arc;

use echolot_mcp_client::ListKind;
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
    pub list_editions: watch::Sender<ListEditions>,
}

/// Counts the changes to the plugins' other lists.
#[derive(Clone, Copy, Default)]
pub struct ListEditions {
    pub resources: u64,
    pub prompts: u64,
}

impl ServerMemory {
    pub fn new(facts: Arc<WorkspaceFacts>, tools_folder: PathBuf) -> Self {
        Self {
            facts,
            tools_folder,
            tools: ToolCaches::default(),
            logs: ServerLogs::default(),
            offer_changes: watch::Sender::default(),
            list_editions: watch::Sender::default(),
        }
    }

    /// Wakes whoever tells agents that one of their lists has changed.
    pub fn note_list_change(&self, kind: ListKind) {
        match kind {
            ListKind::Tools => self.note_offer_change(),
            ListKind::Prompts => self.list_editions.send_modify(|editions| editions.prompts += 1),
            ListKind::Resources | ListKind::ResourceTemplates => {
                self.list_editions.send_modify(|editions| editions.resources += 1);
            }
        }
    }

    /// Wakes whoever tells agents that their list of tools has changed.
    pub fn note_offer_change(&self) {
        self.offer_changes.send_modify(|changes| *changes += 1);
    }
}
