//! Questions that wait for a person.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::policy::Action;
use crate::wire::method;

/// An agent's request for a person's approval. Every text in it is redacted, with control characters made visible.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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

/// A person's answer to a [`Question`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    Once,
    /// Also allows the same again, until this agent connection ends.
    Session,
    /// Also allows this saved request for every agent, until it changes.
    Always,
    Deny,
}

/// Lists the questions that wait, oldest first.
#[derive(Serialize, Deserialize)]
pub struct ListApprovals {}
method!(ListApprovals, "approvals.list" -> Vec<Question>);

/// Sends the whole queue, oldest first: now, and whenever it changes.
#[derive(Serialize, Deserialize)]
pub struct WatchApprovals {}
method!(WatchApprovals, "approvals.watch" -> (), Vec<Question>);

/// Answers a question that waits, and returns that question.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct AnswerApproval {
    pub id: String,
    pub answer: Answer,
}
method!(AnswerApproval, "approvals.answer" -> Question);

/// An approval that was given as [`Answer::Always`], and still holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PersistentApproval {
    pub id: String,
    pub workspace: PathBuf,
    /// The path of the saved request.
    pub path: String,
    pub environment: Option<String>,
    /// The request's URL without the query.
    pub address: String,
    pub approved_by: String,
    /// When the approval was given, in UTC.
    pub time: String,
}

/// Lists the approvals for always.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ListPersistentApprovals {}
method!(ListPersistentApprovals, "approvals.standing" -> Vec<PersistentApproval>);

/// Revokes approvals for always, and returns those that it revoked.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RevokePersistentApprovals {
    /// The approval to revoke. `None` revokes all of them.
    pub id: Option<String>,
}
method!(RevokePersistentApprovals, "approvals.revoke" -> Vec<PersistentApproval>);
