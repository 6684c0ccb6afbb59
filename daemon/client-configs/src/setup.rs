//! How each MCP client wants to be told about a stdio server.

use echolot_platform::system::NODE_PLATFORM;
use echolot_proto::setup::McpClient;
use echolot_proto::text::{shell_word, visible_line};
use echolot_proto::workspace::Description;
use echolot_proto::{Error, Result};
use serde_json::{Value, json};

/// One `echolot mcp serve`, as a client is to start it.
pub struct ServeCommand {
    /// The server's name in the client.
    pub name: String,
    /// The version in an MCPB manifest.
    pub version: String,
    /// The path of Echolot's binary.
    pub program: String,
    /// The workspace to serve. Without one, an MCPB extension asks for it when it is installed.
    pub workspace: Option<Description>,
    /// The words that follow the workspace on the command line.
    pub options: Vec<String>,
    /// The value of `ECHOLOT_HOME`, if that is set. Without it, the agent would look for the daemon elsewhere and go
    /// headless.
    pub home: Option<String>,
}

impl ServeCommand {
    /// The text that tells `client` about the server: a command, a part of its settings, or a manifest.
    pub fn snippet(&self, client: McpClient) -> Result<String> {
        let mut entry = self.entry(&self.program);
        match client {
            McpClient::ClaudeCode => Ok(self.claude_code_command()),
            McpClient::ClaudeDesktop | McpClient::Cursor => pretty_json(&json!({"mcpServers": {&self.name: entry}})),
            McpClient::Vscode => {
                entry["type"] = "stdio".into();
                pretty_json(&json!({"servers": {&self.name: entry}}))
            }
            McpClient::Codex => {
                // Codex passes a server no variable that is not listed.
                if !self.secret_variables().is_empty() {
                    entry["env_vars"] = self.secret_variables().into();
                }
                let table = toml::to_string(&json!({"mcp_servers": {&self.name: entry}})).map_err(Error::internal)?;
                Ok(table.trim_end().to_owned())
            }
            McpClient::Mcpb => pretty_json(&self.mcpb_manifest()),
        }
    }

    /// The sentences that say where the snippet goes, and what else the server needs.
    pub fn advice(&self, client: McpClient) -> Vec<String> {
        let destination = match client {
            McpClient::ClaudeCode => "Run this command.",
            McpClient::ClaudeDesktop => "Add this to claude_desktop_config.json (Settings, Developer, Edit Config).",
            McpClient::Cursor => "Add this to ~/.cursor/mcp.json, or to .cursor/mcp.json in a project.",
            McpClient::Vscode => "Add this to .vscode/mcp.json, or to your user's mcp.json.",
            McpClient::Codex => "Add this to ~/.codex/config.toml.",
            McpClient::Mcpb => {
                "Save this as manifest.json, copy this binary to server/echolot beside it, and zip both as a .mcpb file."
            }
        };
        let mut lines = vec![destination.to_owned()];
        // A name with `__` sets a secret for one environment, and is left out of the advice.
        let general_variables = self.secret_variables().iter().filter(|name| !name.contains("__"));
        let names: Vec<_> = general_variables.map(|name| visible_line(name)).collect();
        if !names.is_empty() {
            let how = match client {
                McpClient::ClaudeDesktop | McpClient::Mcpb => {
                    "A desktop app does not see your shell's variables, so add to its \"env\""
                }
                _ => "Secrets come from the client's environment, so start it from a shell that has",
            };
            lines.push(format!("{how}: {}. Those stored with `echolot secret set` need none.", names.join(", ")));
        }
        lines
    }

    /// The environment variables from which the workspace's secrets can come.
    fn secret_variables(&self) -> &[String] {
        self.workspace.as_ref().map_or(&[], |workspace| &workspace.secret_variables)
    }

    /// The words that follow the program.
    fn arguments(&self) -> Vec<String> {
        let workspace = match &self.workspace {
            Some(workspace) => workspace.path.to_string_lossy().into_owned(),
            None => "${user_config.workspace}".to_owned(),
        };
        let mut arguments = vec!["mcp".to_owned(), "serve".to_owned(), workspace];
        arguments.extend_from_slice(&self.options);
        arguments
    }

    fn claude_code_command(&self) -> String {
        let mut words = vec![self.name.clone()];
        // `-e` stands after the name, since it takes every word up to the next option.
        if let Some(home) = &self.home {
            words.push("-e".to_owned());
            words.push(format!("ECHOLOT_HOME={home}"));
        }
        words.push("--".to_owned());
        words.push(self.program.clone());
        words.extend(self.arguments());
        let quoted: Vec<_> = words.iter().map(|word| shell_word(word)).collect();
        format!("claude mcp add --scope user {}", quoted.join(" "))
    }

    /// The server in the shape that all clients' files share, with `command` as its program.
    fn entry(&self, command: &str) -> Value {
        let mut entry = json!({"command": command, "args": self.arguments()});
        if let Some(home) = &self.home {
            entry["env"] = json!({"ECHOLOT_HOME": home});
        }
        entry
    }

    fn mcpb_manifest(&self) -> Value {
        let workspace = match &self.workspace {
            Some(workspace) => format!("the workspace {}", workspace.name),
            None => "an Echolot workspace".to_owned(),
        };
        let mcp_config = self.entry("${__dirname}/server/echolot");
        let mut manifest = json!({
            "manifest_version": "0.3",
            "name": self.name,
            "version": self.version,
            "description": format!("Calls an API through {workspace}, with approvals and without showing secrets."),
            "author": {"name": "Echolot"},
            "server": {"type": "binary", "entry_point": "server/echolot", "mcp_config": mcp_config},
            "compatibility": {"platforms": [NODE_PLATFORM]},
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

fn pretty_json(value: &Value) -> Result<String> {
    serde_json::to_string_pretty(value).map_err(Error::internal)
}
