//! What an MCP client needs in order to start `echolot mcp serve`: the entry that `mcp setup` prints, and the changes
//! that `setup` makes.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::named::named;
use crate::policy::Policy;
use crate::text::shell_word;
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
        Gemini = "gemini",
        /// The manifest.json of a Claude Desktop extension.
        Mcpb = "mcpb",
    }
}

/// Asks for the entry that makes a client start Echolot. No file is changed.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SetUp {
    pub client: McpClient,
    pub version: Option<String>,
    #[serde(flatten)]
    pub server: ServerOptions,
}
method!(SetUp, "mcp.setup" -> Snippet);

/// The server that a client's entry starts.
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ServerOptions {
    /// The workspace to serve. For an MCPB extension, `None` lets the extension ask for one.
    pub workspace: Location,
    pub name: Option<String>,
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

/// The text to put into a client's configuration.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Snippet {
    pub name: String,
    pub snippet: String,
    /// Where the snippet goes, and what else the server needs.
    pub advice: Vec<String>,
}

/// Works out what `setup` would change. Nothing is changed.
#[derive(Clone, Serialize, Deserialize)]
pub struct PlanSetup {
    /// With none, every client that is found is meant.
    pub clients: Vec<McpClient>,
    pub server: ServerOptions,
    pub sandbox: bool,
    pub undo: bool,
    /// Moves the clients' own servers behind Echolot, in place of setting a workspace up.
    pub adopt: bool,
    /// The servers that the person lets run without their client's sandbox.
    pub unconfined: Vec<String>,
    /// The file that starts the daemon at login, if there is a service manager to read it.
    pub service: Option<ServiceFile>,
}
method!(PlanSetup, "setup.plan" -> SetupPlan);

/// Makes the changes of a plan in the clients' files. It fails if they are no longer those that were `shown`.
#[derive(Serialize, Deserialize)]
pub struct ApplySetup {
    pub request: PlanSetup,
    pub shown: Vec<FileChange>,
}
method!(ApplySetup, "setup.apply" -> SetupPlan);

/// A systemd unit or a launchd agent.
#[derive(Clone, Serialize, Deserialize)]
pub struct ServiceFile {
    pub file: PathBuf,
    pub text: String,
}

/// What `setup` changes in files, and what it leaves.
#[derive(Serialize, Deserialize)]
pub struct SetupPlan {
    pub workspace: PathBuf,
    /// The clients that have the server once the changes are made.
    pub clients: Vec<RegisteredClient>,
    pub changes: Vec<FileChange>,
    /// What was skipped or left, each with the reason.
    pub skipped: Vec<String>,
    /// The files that could not be read or written.
    pub problems: Vec<String>,
    #[serde(default)]
    pub adopted: Vec<AdoptedServer>,
    /// The servers that stay in their client, since that runs them in a sandbox.
    #[serde(default)]
    pub confined: Vec<String>,
    /// The workspaces whose adopted servers go back to their clients.
    #[serde(default)]
    pub discarded: Vec<PathBuf>,
}

/// A client's server that moves behind Echolot.
#[derive(Serialize, Deserialize)]
pub struct AdoptedServer {
    pub name: String,
    pub slug: String,
    pub workspace: PathBuf,
    /// The names of the secrets that its credentials become.
    pub secrets: Vec<String>,
    pub notes: Vec<String>,
}

/// A client, and the server's name in it.
#[derive(Serialize, Deserialize)]
pub struct RegisteredClient {
    pub client: McpClient,
    pub title: String,
    pub name: String,
}

/// One change to a file: a value that is added, replaced or removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub file: PathBuf,
    /// The daemon's service belongs to no client.
    pub client: Option<McpClient>,
    pub purpose: Purpose,
    /// The keys that lead to the value, or to the list that it is an item of. With none, it is the file's whole text.
    pub keys: Vec<String>,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

named! {
    /// Why `setup` makes a change.
    Purpose {
        Service = "service",
        Server = "server",
        AllowTools = "allow-tools",
        DenyState = "deny-state",
        Sandbox = "sandbox",
        Skill = "skill",
    }
}

/// Lists the workspace's secrets that `setup` has something to do or to say about.
#[derive(Serialize, Deserialize)]
pub struct SurveySecrets {
    pub workspace: Location,
}
method!(SurveySecrets, "setup.secrets" -> Vec<UnsettledSecret>);

/// A secret that has no value, or that has one from the caller's environment.
#[derive(Clone, Serialize, Deserialize)]
pub struct UnsettledSecret {
    pub name: String,
    pub environment: Option<String>,
    /// The variable that gives the value. Without one, the secret is missing.
    pub variable: Option<String>,
    /// The lines that set the variable, each as `FILE:LINE`.
    pub lines: Vec<String>,
    /// Whether a value that outlasts the daemon is stored too.
    pub is_stored: bool,
    /// The origins that the secret may go to once it is stored.
    #[serde(default)]
    pub origins: Vec<String>,
}

/// A secret as `secret set` takes it.
pub fn secret_words(name: &str, environment: Option<&str>) -> String {
    match environment {
        Some(slug) => format!("{} --env {}", shell_word(name), shell_word(slug)),
        None => shell_word(name),
    }
}
