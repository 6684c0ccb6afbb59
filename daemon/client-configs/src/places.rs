//! Where each client keeps its servers, as of December 2026.

use std::path::{Path, PathBuf};

use echolot_proto::Caller;

pub const CLIENTS: [&str; 6] = ["claude-code", "claude-desktop", "cursor", "vscode", "windsurf", "codex"];

/// The files that `client` would read for a caller in this directory. They need not exist.
pub fn candidates(client: &str, caller: &Caller) -> Vec<PathBuf> {
    let folder = |variable: &str| caller.variable(variable).map(|folder| caller.resolve(folder));
    let home = folder("HOME");
    let in_home = |path: &str| home.as_ref().map(|home| home.join(path));
    let settings = if cfg!(target_os = "macos") {
        in_home("Library/Application Support")
    } else {
        folder("XDG_CONFIG_HOME").or_else(|| in_home(".config"))
    };
    let (project_file, user_folder, user_file) = match client {
        "claude-code" => (Some(".mcp.json"), folder("CLAUDE_CONFIG_DIR").or(home.clone()), ".claude.json"),
        "claude-desktop" => (None, settings, "Claude/claude_desktop_config.json"),
        "cursor" => (Some(".cursor/mcp.json"), in_home(".cursor"), "mcp.json"),
        "vscode" => (Some(".vscode/mcp.json"), settings, "Code/User/mcp.json"),
        "windsurf" => (None, in_home(".codeium/windsurf"), "mcp_config.json"),
        "codex" => (Some(".codex/config.toml"), folder("CODEX_HOME").or_else(|| in_home(".codex")), "config.toml"),
        _ => return Vec::new(),
    };
    let project = project_file.map(|file| caller.resolve(file));
    let mut files: Vec<_> = project.into_iter().chain(user_folder.map(|folder| folder.join(user_file))).collect();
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
