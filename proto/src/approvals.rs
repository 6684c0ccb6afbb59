//! Questions that wait for a person.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::policy::Action;
use crate::wire::method;

/// Every text in it is redacted, with control characters made visible.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    pub id: String,
    /// What the MCP client calls itself, which nothing verifies.
    pub client: String,
    /// The agent connection's id.
    pub agent: String,
    pub workspace: PathBuf,
    pub environment: Option<String>,
    pub actions: Vec<Action>,
    pub summary: String,
    /// Why a person is asked.
    pub reasons: Vec<String>,
    /// The requests as they will go out, or the difference that a write will make.
    pub detail: String,
    pub expires_in_seconds: u64,
    /// Whether [`Answer::Always`] can be given.
    pub can_always: bool,
}

impl Question {
    /// Whether [`Answer::Session`] can be given. A consent is asked for each time.
    pub fn can_session(&self) -> bool {
        self.actions != [Action::Consent]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    Once,
    /// Also allows the same again, until this agent connection ends.
    Session,
    /// Also allows this saved request for every agent, until it changes.
    Always,
    Deny,
}

#[derive(Serialize, Deserialize)]
pub struct ListApprovals {}
method!(ListApprovals, "approvals.list" -> Vec<Question>);

/// Sends the whole queue, oldest first: now, and whenever it changes.
#[derive(Serialize, Deserialize)]
pub struct WatchApprovals {}
method!(WatchApprovals, "approvals.watch" -> (), Vec<Question>);

#[derive(Serialize, Deserialize)]
pub struct AnswerApproval {
    pub id: String,
    pub answer: Answer,
}
method!(AnswerApproval, "approvals.answer" -> Question);

/// An [`Answer::Always`] that still holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Standing {
    pub id: String,
    pub workspace: PathBuf,
    /// The saved request.
    pub path: String,
    pub environment: Option<String>,
    /// Its URL without the query.
    pub address: String,
    pub approved_by: String,
    /// In UTC.
    pub time: String,
}

#[derive(Serialize, Deserialize)]
pub struct ListStanding {}
method!(ListStanding, "approvals.standing" -> Vec<Standing>);

#[derive(Serialize, Deserialize)]
pub struct RevokeStanding {
    /// `None` for all of them.
    pub id: Option<String>,
}
method!(RevokeStanding, "approvals.revoke" -> Vec<Standing>);
