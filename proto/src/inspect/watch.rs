//! Hearing what a server announces, and reading what passed on its connections.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::check::Change;
use super::{Connect, LogEntry, LogKind};
use crate::policy::named;
use crate::wire::method;
use crate::workspace::Location;

/// Runs until the caller goes, and reconnects. With `keep`, it answers once the daemon has taken the watch over.
#[derive(Clone, Serialize, Deserialize)]
pub struct WatchServer {
    pub connect: Connect,
    pub keep: bool,
}
method!(WatchServer, "mcp.watch" -> (), WatchEvent);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WatchEvent {
    /// The time is in UTC.
    Heard(String, Heard),
    Log(LogEntry),
}

/// Its texts are masked.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Heard {
    /// From here on nothing is missed. `offers` counts the lists, as in `3 tools, 1 prompt`.
    Watching {
        offers: String,
    },
    /// `details` grades the changes within tools.
    ListChanged {
        list: String,
        added: Vec<String>,
        removed: Vec<String>,
        changed: Vec<String>,
        details: Vec<Change>,
    },
    ResourceUpdated {
        uri: String,
    },
    Log {
        level: String,
        logger: Option<String>,
        text: String,
    },
    Warning {
        text: String,
    },
    Disconnected {
        cause: String,
        retry_seconds: u64,
    },
}

impl std::fmt::Display for Heard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Watching { offers } => write!(f, "watching: {offers}"),
            Self::ListChanged { list, added, removed, changed, details } => {
                let is_same = added.is_empty() && removed.is_empty() && changed.is_empty();
                write!(
                    f,
                    "{list} {}",
                    if is_same { "were announced as changed, and are the same" } else { "changed" }
                )?;
                added.iter().try_for_each(|name| write!(f, "\n+ {name}"))?;
                removed.iter().try_for_each(|name| write!(f, "\n- {name}"))?;
                changed.iter().try_for_each(|name| {
                    write!(f, "\n~ {name}")?;
                    let mut own = details.iter().filter(|change| change.tool == *name);
                    own.try_for_each(|change| write!(f, "\n    {}: {}", change.path, change.message))
                })
            }
            Self::ResourceUpdated { uri } => write!(f, "resource updated: {uri}"),
            Self::Log { level, logger: Some(logger), text } => write!(f, "{level} ({logger}): {text}"),
            Self::Log { level, logger: None, text } => write!(f, "{level}: {text}"),
            Self::Warning { text } => write!(f, "warning: {text}"),
            Self::Disconnected { cause, retry_seconds } => {
                write!(f, "disconnected, trying again in {retry_seconds} s\n{cause}")
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeptWatch {
    pub workspace: PathBuf,
    pub server: String,
    pub environment: Option<String>,
    pub state: WatchState,
    /// Why it is not watching.
    pub cause: Option<String>,
}

named! {
    WatchState {
        Connecting = "connecting",
        Watching = "watching",
        Retrying = "retrying",
        /// It waits for a person to start it again.
        Paused = "paused",
    }
}

/// Ends a server's kept watch in one environment, or in all.
#[derive(Serialize, Deserialize)]
pub struct UnwatchServer {
    pub workspace: Location,
    pub server: String,
    pub environment: Option<String>,
}
method!(UnwatchServer, "mcp.unwatch" -> Vec<KeptWatch>);

/// Sends the last `limit` lines of what passed on the daemon's connections to a server, and with `follow` the next.
#[derive(Serialize, Deserialize)]
pub struct ReadServerLog {
    pub workspace: Location,
    pub server: String,
    pub limit: usize,
    pub follow: bool,
}
method!(ReadServerLog, "mcp.log" -> (), LoggedMessage);

#[derive(Clone, Serialize, Deserialize)]
pub struct LoggedMessage {
    /// In UTC.
    pub time: String,
    pub environment: Option<String>,
    pub kind: LogKind,
    pub text: String,
}
