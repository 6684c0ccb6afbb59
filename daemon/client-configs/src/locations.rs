//! Where each client keeps its servers, as of December 2026.

use std::path::{Path, PathBuf};

use echolot_platform::system;
use echolot_proto::Caller;

/// The clients whose files can be found, by the names that `mcp import` takes.
pub const CLIENTS: [&str; 6] = ["claude-code", "claude-desktop", "cursor", "vscode", "windsurf", "codex"];

/// The files that `client` would read in the caller's directory, the project's first. They need not exist.
pub fn config_files(client: &str, caller: &Caller) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if let Some(file) = project_file(client) {
        files.push(caller.resolve(file));
    }
    if let Some(file) = user_file(client, caller) {
        files.push(file);
    }
    // In the user's home folder, the two may be the same.
    files.dedup();
    files
}

/// The folder that a project's file belongs to, where its client starts the servers.
pub(crate) fn project_of(file: &Path) -> Option<&Path> {
    let folder = file.parent()?;
    if [".cursor", ".vscode", ".codex"].iter().any(|hidden| folder.ends_with(hidden)) {
        return folder.parent();
    }
    file.ends_with(".mcp.json").then_some(folder)
}

fn project_file(client: &str) -> Option<&'static str> {
    match client {
        "claude-code" => Some(".mcp.json"),
        "cursor" => Some(".cursor/mcp.json"),
        "vscode" => Some(".vscode/mcp.json"),
        "codex" => Some(".codex/config.toml"),
        _ => None,
    }
}

fn user_file(client: &str, caller: &Caller) -> Option<PathBuf> {
    match client {
        "claude-code" => {
            let folder =
                folder_in_variable("CLAUDE_CONFIG_DIR", caller).or_else(|| folder_in_variable("HOME", caller))?;
            Some(folder.join(".claude.json"))
        }
        "claude-desktop" => Some(settings_folder(caller)?.join("Claude/claude_desktop_config.json")),
        "cursor" => in_home(".cursor/mcp.json", caller),
        "vscode" => Some(settings_folder(caller)?.join("Code/User/mcp.json")),
        "windsurf" => in_home(".codeium/windsurf/mcp_config.json", caller),
        "codex" => {
            let folder = folder_in_variable("CODEX_HOME", caller).or_else(|| in_home(".codex", caller))?;
            Some(folder.join("config.toml"))
        }
        _ => None,
    }
}

/// The folder in which desktop applications keep their settings.
fn settings_folder(caller: &Caller) -> Option<PathBuf> {
    system::settings_folder(|variable| folder_in_variable(variable, caller))
}

fn in_home(path: &str, caller: &Caller) -> Option<PathBuf> {
    Some(folder_in_variable("HOME", caller)?.join(path))
}

fn folder_in_variable(variable: &str, caller: &Caller) -> Option<PathBuf> {
    caller.variable(variable).map(|folder| caller.resolve(folder))
}
