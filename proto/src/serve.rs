//! Serving a workspace to an agent.

use serde::{Deserialize, Serialize};

use crate::policy::{Policy, Toolset};
use crate::wire::method;
use crate::workspace::Location;

/// The longest MCP message that an agent may send.
pub const MAX_MCP_MESSAGE: usize = 8 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ServeOptions {
    pub workspace: Location,
    pub environment: Option<String>,
    pub policy: Policy,
    pub toolsets: Vec<Toolset>,
    pub trust_workspace_policy: bool,
    /// Asks for every MCP message as a [`ServeEvent::Message`] or a [`LOG_METHOD`] notification.
    #[serde(default)]
    pub verbose: bool,
}

/// On an `mcp` connection, marks a notification that is meant for the shim's standard error and not for the client.
pub const LOG_METHOD: &str = "echolot/log";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Serving {
    /// The workspace's name.
    pub workspace: String,
    pub warnings: Vec<String>,
}

/// Serves Streamable HTTP on loopback for as long as the connection lasts.
#[derive(Clone, Serialize, Deserialize)]
pub struct ServeHttp {
    pub options: ServeOptions,
    pub port: u16,
}
method!(ServeHttp, "mcp.serve-http" -> (), ServeEvent);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ServeEvent {
    Listening {
        url: String,
        token: String,
        serving: Serving,
    },
    /// One MCP message, redacted, after an arrow for its direction.
    Message(String),
}
