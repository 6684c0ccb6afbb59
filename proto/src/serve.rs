//! Serving a workspace to an agent.
//!
//! The shim owns the client's side, stdio or a port, so that it can change hosts. On its connection it sends MCP
//! messages as lines, or [`HttpRequest`]s. The host sends their answers, and [`Notice`]s for the shim itself.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::policy::{Policy, Toolset};
use crate::workspace::Location;

/// The longest MCP message that an agent may send.
pub const MAX_MCP_MESSAGE: usize = 8 << 20;

/// What an agent's connection is to serve, and what it takes over from earlier hosts.
#[derive(Clone, Serialize, Deserialize)]
pub struct ServeOptions {
    pub workspace: Location,
    pub environment: Option<String>,
    pub policy: Policy,
    pub toolsets: Vec<Toolset>,
    /// Lists the meta tools alone.
    #[serde(default)]
    pub only_meta: bool,
    /// Lists only the plugins' tools, and those that their results name.
    #[serde(default)]
    pub only_plugins: bool,
    pub trust_workspace_policy: bool,
    /// Asks for every MCP message as a [`Notice::Log`].
    pub verbose: bool,
    /// Where the shim listens, if it serves HTTP.
    pub listener: Option<SocketAddr>,
    /// What earlier hosts gave the shim to keep. It is empty on the first connection.
    pub snapshot: Snapshot,
    /// How many calls were open when the last host went. Each may have sent a request that the snapshot does not count.
    pub lost_calls: usize,
    /// Whether the connection is the commands of an agent's shell, and no MCP client. Only the host sets it.
    #[serde(skip)]
    pub is_shell: bool,
}

impl ServeOptions {
    pub fn new(workspace: Location, environment: Option<String>, policy: Policy, toolsets: Vec<Toolset>) -> Self {
        Self {
            workspace,
            environment,
            policy,
            toolsets,
            only_meta: false,
            only_plugins: false,
            trust_workspace_policy: false,
            verbose: false,
            listener: None,
            snapshot: Snapshot::new(),
            lost_calls: 0,
            is_shell: false,
        }
    }
}

/// An agent's state, which the shim carries from one host to the next. Only a host knows what its parts mean. It holds
/// captured secrets, and is never written down.
pub type Snapshot = Map<String, Value>;

/// What the host tells the shim about the workspace that it serves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Serving {
    /// The workspace's name.
    pub workspace: String,
    pub warnings: Vec<String>,
}

/// A line from the host that is meant for the shim, and that the agent never sees.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Notice {
    /// One MCP message, redacted, after an arrow for its direction.
    Log(String),
    /// Replaces these parts of the snapshot.
    Keep(Snapshot),
    /// The host answers what is open and wants no more, for this reason.
    Leaving(String),
}

impl Notice {
    /// How a notice's line starts. No JSON-RPC message starts like this.
    const START: &str = r#"{"echolot":"#;

    pub fn into_line(self) -> String {
        let notice = serde_json::to_string(&self).unwrap_or_default();
        format!("{}{notice}}}\n", Self::START)
    }

    /// Reads a line as a notice. The outer `None` means that it is no notice, and the inner `None` that it is one from
    /// a newer version.
    pub fn parse(line: &[u8]) -> Option<Option<Self>> {
        let rest = line.strip_prefix(Self::START.as_bytes())?;
        let notice = rest.trim_ascii_end().strip_suffix(b"}")?;
        Some(serde_json::from_slice(notice).ok())
    }
}

/// An agent's HTTP request that has passed the shim's token check, or the end of its connection. Bodies are in Base64.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HttpRequest {
    Begin { id: u64, method: String, uri: String, headers: Vec<(String, String)>, body: String },
    HangUp { id: u64 },
}

/// A part of the host's response to the [`HttpRequest`] with the same id. Bodies are in Base64.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HttpResponse {
    Head { id: u64, status: u16, headers: Vec<(String, String)> },
    Chunk { id: u64, body: String },
    End { id: u64 },
}
