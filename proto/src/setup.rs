//! What an MCP client needs in order to start `echolot mcp serve`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::named::named;
use crate::policy::Policy;
use crate::wire::method;
use crate::workspace::Location;

named! {
    /// An MCP client that Echolot can write a configuration entry for.
    McpClient {
        ClaudeCode = "claude-code",
        ClaudeDesktop = "claude-desktop",
        Cursor = "cursor",
        Vscode = "vscode",
        Codex = "codex",
        /// The manifest.json of a Claude Desktop extension.
        Mcpb = "mcpb",
    }
}

/// Asks for the entry that makes a client start Echolot. No file is changed.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SetUp {
    pub client: McpClient,
    /// The workspace to serve. For an MCPB extension, `None` lets the extension ask for one.
    pub workspace: Location,
    pub name: Option<String>,
    pub version: Option<String>,
    pub program: Option<PathBuf>,
    /// This field and those below it are passed on to `echolot mcp serve`.
    pub environment: Option<String>,
    pub policy: Option<Policy>,
    pub toolsets: Option<String>,
    pub tools: Option<String>,
    #[serde(default)]
    pub headless: bool,
    #[serde(default)]
    pub trust_workspace_policy: bool,
}
method!(SetUp, "mcp.setup" -> Snippet);

/// The text to put into a client's configuration.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Snippet {
    pub name: String,
    pub snippet: String,
    /// Where the snippet goes, and what else the server needs.
    pub advice: Vec<String>,
}
