//! The daemon's own state.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::agents::AgentStatus;
use crate::approvals::Question;
use crate::inspect::watch::KeptWatch;
use crate::mocks::RunningMock;
use crate::wire::method;
use crate::workspace::Location;

#[derive(Serialize, Deserialize)]
pub struct GetStatus {}
method!(GetStatus, "daemon.status" -> Status);

/// Sends the status now, and whenever it or the history may have changed.
#[derive(Serialize, Deserialize)]
pub struct WatchDaemon {}
method!(WatchDaemon, "daemon.watch" -> (), Status);

/// Answers with the process id, then lets the calls under way end, and the daemon after them.
#[derive(Serialize, Deserialize)]
pub struct Stop {}
method!(Stop, "daemon.stop" -> u32);

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub version: String,
    pub workspaces: Vec<PathBuf>,
    pub agents: Vec<AgentStatus>,
    pub connections: Vec<HeldConnection>,
    pub watches: Vec<KeptWatch>,
    #[serde(default)]
    pub mocks: Vec<RunningMock>,
    /// How many questions wait.
    pub approvals: usize,
    pub questions: Vec<Question>,
    /// What a person should look at, each with its remedy.
    pub problems: Vec<String>,
}

/// A connection to another MCP server that the daemon holds between commands.
#[derive(Debug, Serialize, Deserialize)]
pub struct HeldConnection {
    /// The workspace server's name, or else the origin of its URL.
    pub server: String,
    pub workspace: Option<PathBuf>,
    pub environment: Option<String>,
    /// `None` while a call or a watch uses it.
    pub idle_seconds: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct OpenWorkspace {
    pub workspace: Location,
}
method!(OpenWorkspace, "workspace.open" -> PathBuf);

/// Ends its watches, connections and mocks, and forgets the person's captures. Its folder may be gone.
#[derive(Serialize, Deserialize)]
pub struct CloseWorkspace {
    pub workspace: Location,
}
method!(CloseWorkspace, "workspace.close" -> Closed);

#[derive(Serialize, Deserialize)]
pub struct Closed {
    pub workspace: PathBuf,
    pub was_open: bool,
    pub watches: usize,
    /// The agents that are still connected to it. Their next call opens it again.
    pub agents: usize,
}
