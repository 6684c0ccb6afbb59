//! What an MCP client needs in order to start `echolot mcp serve`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::policy::{Policy, named};
use crate::wire::method;
use crate::workspace::Location;

named! {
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

#[derive(Serialize, Deserialize)]
pub struct SetUp {
    pub client: McpClient,
    /// For an MCPB extension, `None` lets it ask for one.
    pub workspace: Location,
    pub name: Option<String>,
    pub version: Option<String>,
    pub program: Option<PathBuf>,
    /// The rest are passed on to `serve`.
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

#[derive(Serialize, Deserialize)]
pub struct Snippet {
    pub name: String,
    pub snippet: String,
    /// Where it goes, and what else the server needs.
    pub advice: Vec<String>,
}
