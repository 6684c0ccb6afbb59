//! The agents that are connected, and what they have done.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Code;
use crate::approvals::Answer;
use crate::policy::{Action, Policy, named};
use crate::wire::method;
use crate::workspace::Location;

#[derive(Serialize, Deserialize)]
pub struct ListAgents {}
method!(ListAgents, "agents.list" -> Vec<AgentStatus>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentStatus {
    /// It stays the same when the daemon restarts.
    pub id: String,
    pub client: String,
    pub workspace: PathBuf,
    pub environment: Option<String>,
    pub policy: Policy,
    /// The process id of its `mcp serve`.
    pub pid: u32,
    pub sends: usize,
    pub blocked: bool,
}

/// Refuses every call of an agent connection from now on, or ends that.
#[derive(Serialize, Deserialize)]
pub struct BlockAgent {
    pub id: String,
    pub blocked: bool,
}
method!(BlockAgent, "agents.block" -> AgentStatus);

/// The latest calls, oldest first.
#[derive(Serialize, Deserialize)]
pub struct ListCalls {
    /// An agent's id, or a client's name.
    pub agent: Option<String>,
    /// `None` means every workspace.
    pub workspace: Location,
    pub limit: u32,
}
method!(ListCalls, "agents.log" -> Vec<AgentCall>);

/// One tool call, redacted. History stores it in this form, so a new field needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentCall {
    /// When it began, in UTC.
    pub time: String,
    pub agent: String,
    pub client: String,
    pub workspace: PathBuf,
    pub tool: String,
    /// The effect that decided its verdict.
    pub summary: Option<String>,
    /// How many effects the gate judged.
    pub effects: usize,
    pub actions: Vec<Action>,
    pub verdict: Ruling,
    pub approved_by: Option<String>,
    pub approval: Option<Answer>,
    pub error: Option<Code>,
    /// `None` while it runs, and for good if its process was killed.
    pub time_ms: Option<u64>,
}

named! {
    /// What the gate made of a call. Of several effects, the one furthest down this list counts.
    Ruling {
        /// It failed before there was anything to judge.
        Invalid = "invalid",
        Allowed = "allowed",
        Approved = "approved",
        Withdrawn = "withdrawn",
        Expired = "expired",
        Refused = "refused",
        Denied = "denied",
    }
}
