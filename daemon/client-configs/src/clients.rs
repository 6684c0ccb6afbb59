//! What Echolot knows about each client, as of December 2026.
//!
//! The rows of Claude Code, Codex and Gemini CLI were tried with versions 2.1.358, 0.177.4 and 0.72.0, on Linux. The
//! others follow their makers' manuals. `rules/` words each client's permissions. The variables that mark an agent's
//! shell are in `echolot-proto`, since the CLI needs them too.

use std::path::PathBuf;

use echolot_platform::{files, system};
use echolot_proto::Caller;
use echolot_proto::setup::McpClient;

use crate::document::Dialect;
use crate::rules::{self, Rules, Target};

/// Finds a file or a folder by the caller's variables.
type Locator = fn(&Caller) -> Option<PathBuf>;

/// One client.
pub(crate) struct Client {
    pub id: McpClient,
    pub title: &'static str,
    /// The client counts as installed if one of these programs is on the `PATH`, or if one of its folders or its
    /// list of servers exists.
    programs: &'static [&'static str],
    folders: &'static [Locator],
    /// The files with the servers of all projects, each with the key of its list. The client prefers the first.
    server_lists: &'static [(Locator, &'static str)],
    /// The file with a project's own servers, and the key of its list.
    pub project_list: Option<(&'static str, &'static str)>,
    /// The file with the client's permissions.
    pub settings: Locator,
    /// The JSON that the client reads. It passes over a file that has more.
    pub dialect: Dialect,
    /// The folder that has a folder for each skill.
    pub skills: Locator,
    pub rules: fn(&Target) -> Rules,
    /// How the name that the client gives in MCP starts, in lower case.
    introduces_as: &'static str,
    /// The most bytes of a result that reach the model whole, if the client cuts at less than Echolot does.
    max_result_bytes: Option<usize>,
    /// The most tools that the client or its model's provider takes.
    pub max_tools: Option<usize>,
}

/// Cursor hides a tool whose name and its server's are longer than this together.
pub const MAX_NAMES_IN_CURSOR: usize = 59;
/// The most tools that VS Code and OpenAI's models take.
const USUAL_MAX_TOOLS: Option<usize> = Some(128);

pub(crate) const TABLE: &[Client] = &[
    Client {
        id: McpClient::ClaudeCode,
        title: "Claude Code",
        programs: &["claude"],
        folders: &[claude_folder],
        server_lists: &[(|caller| Some(variable_or_home("CLAUDE_CONFIG_DIR", caller)?.join(".claude.json")), SERVERS)],
        project_list: Some((".mcp.json", SERVERS)),
        settings: |caller| Some(claude_folder(caller)?.join("settings.json")),
        dialect: Dialect::Plain,
        skills: |caller| Some(claude_folder(caller)?.join("skills")),
        rules: rules::claude_code,
        introduces_as: "claude-code",
        max_result_bytes: None,
        // It searches a long list by itself.
        max_tools: None,
    },
    Client {
        id: McpClient::ClaudeDesktop,
        title: "Claude Desktop",
        programs: &["claude-desktop"],
        folders: &[|caller| in_settings("Claude", caller)],
        server_lists: &[(|caller| in_settings("Claude/claude_desktop_config.json", caller), SERVERS)],
        project_list: None,
        settings: |_| None,
        dialect: Dialect::Plain,
        skills: |_| None,
        rules: rules::claude_desktop,
        introduces_as: "claude-ai",
        max_result_bytes: None,
        max_tools: USUAL_MAX_TOOLS,
    },
    Client {
        id: McpClient::Cursor,
        title: "Cursor",
        programs: &["cursor", "cursor-agent"],
        folders: &[|caller| in_home(".cursor", caller)],
        server_lists: &[(|caller| in_home(".cursor/mcp.json", caller), SERVERS)],
        project_list: Some((".cursor/mcp.json", SERVERS)),
        settings: |caller| in_home(".cursor/permissions.json", caller),
        dialect: Dialect::CommentsAndCommas,
        skills: |caller| in_home(".cursor/skills", caller),
        rules: rules::cursor,
        introduces_as: "cursor",
        max_result_bytes: None,
        max_tools: USUAL_MAX_TOOLS,
    },
    Client {
        id: McpClient::Vscode,
        title: "VS Code",
        programs: &["code"],
        folders: &[copilot_folder, |caller| in_settings("Code/User", caller)],
        server_lists: &[
            (|caller| Some(copilot_folder(caller)?.join("mcp-config.json")), SERVERS),
            (|caller| in_settings("Code/User/mcp.json", caller), "servers"),
        ],
        project_list: Some((".vscode/mcp.json", "servers")),
        settings: |_| None,
        dialect: Dialect::CommentsAndCommas,
        skills: |caller| Some(copilot_folder(caller)?.join("skills")),
        rules: rules::vscode,
        introduces_as: "visual studio code",
        max_result_bytes: Some(8_000),
        max_tools: USUAL_MAX_TOOLS,
    },
    Client {
        id: McpClient::Codex,
        title: "Codex",
        programs: &["codex"],
        folders: &[codex_folder],
        server_lists: &[(codex_config, "mcp_servers")],
        project_list: Some((".codex/config.toml", "mcp_servers")),
        settings: codex_config,
        dialect: Dialect::Plain,
        skills: |caller| in_home(".agents/skills", caller),
        rules: rules::codex,
        introduces_as: "codex",
        // It cuts at 10,000 bytes, which it counts after escaping the text once more.
        max_result_bytes: Some(8_000),
        max_tools: USUAL_MAX_TOOLS,
    },
    Client {
        id: McpClient::Gemini,
        title: "Gemini CLI",
        programs: &["gemini"],
        folders: &[gemini_folder],
        server_lists: &[(gemini_settings, SERVERS)],
        project_list: Some((".gemini/settings.json", SERVERS)),
        settings: gemini_settings,
        dialect: Dialect::Comments,
        skills: |caller| Some(gemini_folder(caller)?.join("skills")),
        rules: rules::gemini,
        introduces_as: "gemini",
        max_result_bytes: None,
        max_tools: USUAL_MAX_TOOLS,
    },
];

/// The key under which most clients list their servers.
const SERVERS: &str = "mcpServers";

/// Codex starts a server with eleven basic variables and those that its entry lists. Echolot reads these others.
pub(crate) const DROPPED_BY_CODEX: &[&str] = &[
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "DBUS_SESSION_BUS_ADDRESS",
    "XDG_RUNTIME_DIR",
    "ECHOLOT_KEYCHAIN",
];

/// Gemini CLI keeps a variable from a server if its name has a word such as `CERT` or `KEY` in it.
pub(crate) const DROPPED_BY_GEMINI: &[&str] =
    &["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "ECHOLOT_KEYCHAIN"];

/// The place in a file where a client lists servers by their names.
#[derive(Clone)]
pub(crate) struct ServerList {
    pub file: PathBuf,
    pub keys: Vec<String>,
}

impl ServerList {
    /// The keys that lead to a server of this list.
    pub fn keys_of(&self, name: &str) -> Vec<String> {
        [self.keys.as_slice(), &[name.to_owned()]].concat()
    }
}

impl Client {
    pub fn of(id: McpClient) -> Option<&'static Self> {
        TABLE.iter().find(|client| client.id == id)
    }

    pub fn is_installed(&self, caller: &Caller) -> bool {
        let has_folder = self.folders.iter().filter_map(|folder| folder(caller)).any(|folder| folder.is_dir());
        let has_list = self.user_lists(caller).iter().any(|list| list.file.exists());
        has_folder || has_list || self.programs.iter().any(|program| is_on_path(program, caller))
    }

    /// The lists that count in every project. They need not exist.
    pub fn user_lists(&self, caller: &Caller) -> Vec<ServerList> {
        let locate =
            |(file, key): &(Locator, &str)| Some(ServerList { file: file(caller)?, keys: vec![(*key).into()] });
        self.server_lists.iter().filter_map(locate).collect()
    }
}

/// The most bytes of a result that the client of this name passes to its model whole, if it is known to cut.
pub fn max_result_bytes(client_name: &str) -> Option<usize> {
    let name = client_name.to_lowercase();
    TABLE.iter().find(|client| name.starts_with(client.introduces_as))?.max_result_bytes
}

/// The files in which a person may have given a client or its servers a variable. They need not exist.
pub fn settings_files(caller: &Caller) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for client in TABLE {
        files.extend(client.user_lists(caller).into_iter().map(|list| list.file));
        files.extend((client.settings)(caller));
        files.extend(client.project_list.map(|(file, _)| caller.resolve(file)));
    }
    files
}

pub(crate) fn is_on_path(program: &str, caller: &Caller) -> bool {
    let Some(path) = caller.variable("PATH") else { return false };
    let mut candidates = std::env::split_paths(path).map(|folder| caller.resolve(folder).join(program));
    candidates.any(|file| file.is_file() && files::is_executable(&file))
}

fn claude_folder(caller: &Caller) -> Option<PathBuf> {
    folder_in_variable("CLAUDE_CONFIG_DIR", caller).or_else(|| in_home(".claude", caller))
}

fn copilot_folder(caller: &Caller) -> Option<PathBuf> {
    folder_in_variable("COPILOT_HOME", caller).or_else(|| in_home(".copilot", caller))
}

fn codex_folder(caller: &Caller) -> Option<PathBuf> {
    folder_in_variable("CODEX_HOME", caller).or_else(|| in_home(".codex", caller))
}

fn codex_config(caller: &Caller) -> Option<PathBuf> {
    Some(codex_folder(caller)?.join("config.toml"))
}

fn gemini_folder(caller: &Caller) -> Option<PathBuf> {
    Some(variable_or_home("GEMINI_CLI_HOME", caller)?.join(".gemini"))
}

fn gemini_settings(caller: &Caller) -> Option<PathBuf> {
    Some(gemini_folder(caller)?.join("settings.json"))
}

/// A path in the folder in which desktop applications keep their settings.
fn in_settings(path: &str, caller: &Caller) -> Option<PathBuf> {
    Some(system::settings_folder(|variable| folder_in_variable(variable, caller))?.join(path))
}

pub(crate) fn in_home(path: &str, caller: &Caller) -> Option<PathBuf> {
    Some(folder_in_variable("HOME", caller)?.join(path))
}

fn variable_or_home(variable: &str, caller: &Caller) -> Option<PathBuf> {
    folder_in_variable(variable, caller).or_else(|| folder_in_variable("HOME", caller))
}

fn folder_in_variable(variable: &str, caller: &Caller) -> Option<PathBuf> {
    caller.variable(variable).map(|folder| caller.resolve(folder))
}
