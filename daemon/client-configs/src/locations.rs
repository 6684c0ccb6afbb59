//! The files from which `mcp import` takes each client's servers.

use std::path::{Path, PathBuf};

use echolot_proto::Caller;
use echolot_proto::setup::McpClient;

use crate::clients::{Client, in_home};
use crate::placeholders::Placeholders;

/// The clients whose files can be found, by the names that `mcp import` takes.
pub const CLIENTS: [&str; 7] = ["claude-code", "claude-desktop", "cursor", "vscode", "windsurf", "codex", "gemini"];

/// What is known of the list that a server is in.
#[derive(Clone, Copy)]
pub(crate) struct ListOrigin<'a> {
    /// The folder in which the client would start the server, if the list belongs to one.
    pub project: Option<&'a Path>,
    pub home: Option<&'a Path>,
    pub placeholders: Placeholders,
}

/// The files that `client` would read in the caller's directory, the project's first. They need not exist.
pub fn config_files(client: &str, caller: &Caller) -> Vec<PathBuf> {
    // Windsurf's servers can be imported, but it is not set up, and so has no row in the table.
    if client == "windsurf" {
        return Vec::from_iter(in_home(".codeium/windsurf/mcp_config.json", caller));
    }
    let Some(client) = McpClient::from_name(client).and_then(Client::of) else { return Vec::new() };
    let mut files = Vec::from_iter(client.project_list.map(|(file, _)| caller.resolve(file)));
    files.extend(client.user_lists(caller).into_iter().map(|list| list.file));
    // In the user's home folder, the project's file may be the user's.
    files.dedup();
    files
}

/// The folder that a project's file belongs to, where its client starts the servers.
pub(crate) fn project_of(file: &Path) -> Option<&Path> {
    let folder = file.parent()?;
    if [".cursor", ".vscode", ".codex", ".gemini"].iter().any(|hidden| folder.ends_with(hidden)) {
        return folder.parent();
    }
    file.ends_with(".mcp.json").then_some(folder)
}

/// The placeholders that the client of a JSON file fills in, going by where the file lies.
pub(crate) fn placeholders_in(file: &Path) -> Placeholders {
    let has_end = |ends: &[&str]| ends.iter().any(|end| file.ends_with(end));
    if has_end(&["claude_desktop_config.json"]) {
        Placeholders::None
    } else if has_end(&[".cursor/mcp.json", ".vscode/mcp.json", "User/mcp.json"]) {
        Placeholders::OfEditor
    } else if has_end(&[".gemini/settings.json"]) {
        Placeholders::WithoutBraces
    } else {
        Placeholders::All
    }
}
