//! A workspace's MCP servers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::send::Pair;
use crate::wire::method;
use crate::workspace::Location;

/// How a server is reached. In a workspace, every text is a template.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "transport", rename_all = "kebab-case")]
pub enum Launch {
    Http { url: String, headers: Vec<Pair> },
    Stdio { command: String, arguments: Vec<String>, directory: Option<String>, environment: Vec<Pair> },
}

impl Launch {
    pub fn texts(&self) -> Vec<&str> {
        let (single, pairs): (Vec<_>, _) = match self {
            Self::Http { url, headers } => (vec![url], headers),
            Self::Stdio { command, arguments, directory, environment } => {
                ([command].into_iter().chain(arguments).chain(directory).collect(), environment)
            }
        };
        single.into_iter().chain(pairs.iter().map(|pair| &pair.value)).map(String::as_str).collect()
    }

    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let (single, pairs): (Vec<_>, _) = match self {
            Self::Http { url, headers } => (vec![url], headers),
            Self::Stdio { command, arguments, directory, environment } => {
                ([command].into_iter().chain(arguments).chain(directory).collect(), environment)
            }
        };
        single.into_iter().chain(pairs.iter_mut().map(|pair| &mut pair.value)).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListServers {
    pub workspace: Location,
}
method!(ListServers, "mcp.list" -> Vec<SavedServer>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedServer {
    pub slug: String,
    pub name: String,
    pub file: String,
    #[serde(flatten)]
    pub launch: Launch,
    pub agent_tools: bool,
    /// Set while it waits for a review.
    pub review: Option<Review>,
    /// Why its file cannot be used.
    pub error: Option<crate::Error>,
}

/// What a person must see besides the server's own settings before it may run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Review {
    pub digest: String,
    /// Each definition of the variables that the settings use, in words.
    pub variables: Vec<String>,
}

/// Fails when the server no longer has the digest that was shown.
#[derive(Serialize, Deserialize)]
pub struct TrustServer {
    pub workspace: Location,
    pub server: String,
    pub digest: String,
}
method!(TrustServer, "mcp.trust" -> ());

#[derive(Serialize, Deserialize)]
pub struct AddServer {
    pub workspace: Location,
    pub name: String,
    pub launch: Launch,
    pub agent_tools: bool,
}
method!(AddServer, "mcp.add" -> Added);

/// A text that was listed with a mask, and comes back unchanged, keeps its value.
#[derive(Serialize, Deserialize)]
pub struct EditServer {
    pub workspace: Location,
    pub server: String,
    /// As it was listed. The edit fails if the file has changed since.
    pub seen: Launch,
    pub name: String,
    pub launch: Launch,
    pub agent_tools: bool,
}
method!(EditServer, "mcp.edit" -> Added);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Added {
    pub slug: String,
    pub file: String,
    /// The secret variables that stand where credentials were.
    pub secrets: Vec<NewSecret>,
    pub needs_review: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NewSecret {
    pub name: String,
    /// The process variable that gives it its value.
    pub set_with: String,
    /// Where the value stood, in words.
    pub replaces: String,
    /// The value was moved to the keyring.
    #[serde(default)]
    pub stored: bool,
    /// Why the keyring did not take it.
    #[serde(default)]
    pub not_stored: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct RemoveServer {
    pub workspace: Location,
    pub server: String,
}
method!(RemoveServer, "mcp.remove" -> Removed);

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Removed {
    pub slug: String,
    /// Where its file is now.
    pub trash: PathBuf,
    /// The saved requests that still name it.
    pub used_by: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ImportServers {
    pub workspace: Location,
    /// A client's name or a file. With none, every client's files are looked for.
    pub source: Option<String>,
}
method!(ImportServers, "mcp.import" -> Import);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Import {
    /// Every file could be read, and every entry understood.
    pub ok: bool,
    pub files: Vec<ImportedFile>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ImportedFile {
    pub path: PathBuf,
    pub error: Option<crate::Error>,
    pub servers: Vec<ImportedServer>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ImportedServer {
    pub name: String,
    /// Missing when it was left out, and then the notes say why.
    pub added: Option<Added>,
    pub notes: Vec<String>,
}

/// The tools whose definitions a plugin has changed since a person last saw them.
#[derive(Serialize, Deserialize)]
pub struct ListChangedTools {
    pub workspace: Location,
}
method!(ListChangedTools, "mcp.changed-tools" -> Vec<ChangedTool>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChangedTool {
    pub server: String,
    pub tool: String,
    /// A unified diff.
    pub difference: String,
    /// Of the new definition.
    pub digest: String,
}

#[derive(Serialize, Deserialize)]
pub struct AcceptChangedTool {
    pub workspace: Location,
    pub changed: ChangedTool,
}
method!(AcceptChangedTool, "mcp.accept-tool" -> ());
