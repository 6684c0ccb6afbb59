//! How each MCP client wants to be told about a stdio server.

use echolot_proto::setup::McpClient;
use echolot_proto::text::{shell_word, visible_line};
use echolot_proto::workspace::Description;
use echolot_proto::{Error, Result};
use serde_json::{Value, json};

pub struct Serve {
    pub name: String,
    pub version: String,
    pub program: String,
    /// `None` lets an MCPB extension ask for it.
    pub workspace: Option<Description>,
    pub options: Vec<String>,
    /// `ECHOLOT_HOME`. Without it, the agent would look for the daemon elsewhere and go headless.
    pub home: Option<String>,
}

impl Serve {
    pub fn snippet(&self, client: McpClient) -> Result<String> {
        let mut entry = self.entry(&self.program);
        let pretty = |value: Value| serde_json::to_string_pretty(&value).map_err(Error::internal);
        match client {
            McpClient::ClaudeCode => {
                // After the name, since `-e` takes every word up to the next option.
                let home = self.home.iter().flat_map(|home| ["-e".to_owned(), format!("ECHOLOT_HOME={home}")]);
                let words = [self.name.clone()].into_iter().chain(home).chain(["--".into(), self.program.clone()]);
                let words: Vec<_> = words.chain(self.arguments()).map(|word| shell_word(&word)).collect();
                Ok(format!("claude mcp add --scope user {}", words.join(" ")))
            }
            McpClient::ClaudeDesktop | McpClient::Cursor => pretty(json!({"mcpServers": {&self.name: entry}})),
            McpClient::Vscode => {
                entry["type"] = "stdio".into();
                pretty(json!({"servers": {&self.name: entry}}))
            }
            McpClient::Codex => {
                // Codex passes a server no variable that is not listed.
                if !self.secret_variables().is_empty() {
                    entry["env_vars"] = self.secret_variables().into();
                }
                let table = toml::to_string(&json!({"mcp_servers": {&self.name: entry}})).map_err(Error::internal)?;
                Ok(table.trim_end().to_owned())
            }
            McpClient::Mcpb => pretty(self.manifest()),
        }
    }

    /// Where the snippet goes, and what else the server needs.
    pub fn advice(&self, client: McpClient) -> Vec<String> {
        let place = match client {
            McpClient::ClaudeCode => "Run this command.",
            McpClient::ClaudeDesktop => "Add this to claude_desktop_config.json (Settings, Developer, Edit Config).",
            McpClient::Cursor => "Add this to ~/.cursor/mcp.json, or to .cursor/mcp.json in a project.",
            McpClient::Vscode => "Add this to .vscode/mcp.json, or to your user's mcp.json.",
            McpClient::Codex => "Add this to ~/.codex/config.toml.",
            McpClient::Mcpb => {
                "Save this as manifest.json, copy this binary to server/echolot beside it, and zip both as a .mcpb file."
            }
        };
        let mut lines = vec![place.to_owned()];
        let plain: Vec<_> =
            self.secret_variables().iter().filter(|name| !name.contains("__")).map(|it| visible_line(it)).collect();
        if !plain.is_empty() {
            let how = match client {
                McpClient::ClaudeDesktop | McpClient::Mcpb => {
                    "A desktop app does not see your shell's variables, so add to its \"env\""
                }
                _ => "Secrets come from the client's environment, so start it from a shell that has",
            };
            lines.push(format!("{how}: {}. Those stored with `echolot secret set` need none.", plain.join(", ")));
        }
        lines
    }

    fn secret_variables(&self) -> &[String] {
        self.workspace.as_ref().map_or(&[], |workspace| &workspace.secret_variables)
    }

    fn arguments(&self) -> Vec<String> {
        let workspace = self.workspace.as_ref().map(|workspace| workspace.path.to_string_lossy().into_owned());
        let start = ["mcp".to_owned(), "serve".to_owned(), workspace.unwrap_or("${user_config.workspace}".into())];
        start.into_iter().chain(self.options.clone()).collect()
    }

    fn entry(&self, command: &str) -> Value {
        let mut entry = json!({"command": command, "args": self.arguments()});
        if let Some(home) = &self.home {
            entry["env"] = json!({"ECHOLOT_HOME": home});
        }
        entry
    }

    fn manifest(&self) -> Value {
        let workspace =
            self.workspace.as_ref().map_or("an Echolot workspace".into(), |it| format!("the workspace {}", it.name));
        let mut manifest = json!({
            "manifest_version": "0.3",
            "name": self.name,
            "version": self.version,
            "description": format!("Calls an API through {workspace}, with approvals and without showing secrets."),
            "author": {"name": "Echolot"},
            "server": {"type": "binary", "entry_point": "server/echolot", "mcp_config": self.entry("${__dirname}/server/echolot")},
            "compatibility": {"platforms": [if cfg!(target_os = "macos") { "darwin" } else { "linux" }]},
        });
        if self.workspace.is_none() {
            manifest["user_config"] = json!({"workspace": {
                "type": "directory",
                "title": "Workspace",
                "description": "The folder that holds workspace.toml.",
                "required": true,
            }});
        }
        manifest
    }
}
