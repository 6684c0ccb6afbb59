//! The daemon's own state.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::policy::Policy;
use crate::wire::method;

#[derive(Serialize, Deserialize)]
pub struct GetStatus {}
method!(GetStatus, "daemon.status" -> Status);

/// Answers with the process id, then ends the daemon.
#[derive(Serialize, Deserialize)]
pub struct Stop {}
method!(Stop, "daemon.stop" -> u32);

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub version: String,
    pub workspaces: Vec<PathBuf>,
    pub agents: Vec<AgentStatus>,
    /// Connections to other MCP servers that the daemon holds between commands.
    pub connections: Vec<serde_json::Value>,
    /// How many questions wait.
    pub approvals: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentStatus {
    pub id: String,
    pub client: String,
    pub workspace: PathBuf,
    pub environment: Option<String>,
    pub policy: Policy,
}
