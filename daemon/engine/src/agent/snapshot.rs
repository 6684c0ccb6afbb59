//! What the shim keeps of an agent connection, so that a change of host neither loosens anything nor signs the agent
//! out. Grants are not in it: they end with the daemon that gave them.
//!
//! It comes in named parts, each sent when it changes. Hosts of different versions read it, so fields are only added.

use std::path::PathBuf;
use std::sync::Mutex;

use echolot_proto::serve::Snapshot;
use echolot_proto::{Code, Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use crate::captures::{Captured, Captures};
use crate::cookies::Jar;
use crate::gate::SendCount;
use crate::gate::reach::Survey;
use crate::{Agent, lock};

const IDENTITY: &str = "identity";
const SURVEY: &str = "survey";
const SCRIPTS: &str = "scripts";
const SENDS: &str = "sends";
const CAPTURES: &str = "captures";
const COOKIES: &str = "cookies";

/// The parts that the shim has yet to get.
#[derive(Default)]
pub(super) struct Changes {
    parts: Mutex<Snapshot>,
    any: Notify,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Identity {
    pub id: String,
    pub client: String,
    pub workspace: PathBuf,
    /// A slug.
    pub environment: Option<String>,
    pub blocked: bool,
}

pub(super) struct Resumed {
    pub identity: Option<Identity>,
    pub survey: Option<Survey>,
    pub sends: SendCount,
    pub captures: Captures,
    pub cookies: Jar,
}

impl Resumed {
    pub fn from(snapshot: &Snapshot) -> Result<Self> {
        let mut captures = Captures::default();
        captures.keep(&part::<Vec<Captured>>(snapshot, CAPTURES)?.unwrap_or_default());
        let scripts = part(snapshot, SCRIPTS)?.unwrap_or_default();
        Ok(Self {
            identity: part(snapshot, IDENTITY)?,
            survey: part(snapshot, SURVEY)?.map(|entries| Survey::of(entries, scripts)),
            sends: part(snapshot, SENDS)?.unwrap_or_default(),
            captures,
            cookies: part(snapshot, COOKIES)?.unwrap_or_default(),
        })
    }
}

/// The error does not quote the part, which may hold a secret.
fn part<T: DeserializeOwned>(snapshot: &Snapshot, name: &str) -> Result<Option<T>> {
    snapshot.get(name).map(T::deserialize).transpose().map_err(|_| {
        Error::new(Code::Declined, "This agent connection comes from a version of Echolot that is too different.")
            .hint("Reconnect the server in your MCP client.")
    })
}

impl Agent {
    /// Waits until [`Agent::take_changes`] may have something.
    pub async fn changed(&self) {
        self.changes.any.notified().await;
    }

    pub fn take_changes(&self) -> Snapshot {
        std::mem::take(&mut lock(&self.changes.parts))
    }

    /// A part that an earlier host gave to [`Agent::keep`].
    pub fn kept<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        part(&self.options.snapshot, name)
    }

    /// `part` is worked out under a lock, so that of two calls at once the newer state is kept.
    pub fn keep<T: Serialize>(&self, name: &str, part: impl FnOnce() -> T) {
        let mut parts = lock(&self.changes.parts);
        parts.insert(name.to_owned(), serde_json::to_value(part()).unwrap_or_default());
        self.changes.any.notify_one();
    }

    pub(super) fn keep_identity(&self) {
        self.keep(IDENTITY, || Identity {
            id: self.id.clone(),
            client: self.client(),
            workspace: self.root.path().to_owned(),
            environment: self.options.environment.clone(),
            blocked: *self.blocked.borrow(),
        });
        self.engine.note_change();
    }

    pub(crate) fn keep_survey(&self, survey: &Survey) {
        self.keep(SCRIPTS, || &survey.scripts);
        self.keep(SURVEY, || survey.entries());
    }

    /// One send can wait for its call's answer, since the shim counts a call that it loses as one.
    pub(crate) fn keep_sends(&self) {
        let mut parts = lock(&self.changes.parts);
        let sends = serde_json::to_value(&*lock(&self.sends)).unwrap_or_default();
        if parts.insert(SENDS.to_owned(), sends).is_some() {
            self.changes.any.notify_one();
        }
    }

    pub(crate) fn keep_cookies(&self) {
        let has_changed = std::mem::take(&mut lock(&self.cookies).has_changed);
        if has_changed {
            self.keep(COOKIES, || lock(&self.cookies).clone());
        }
    }

    pub(crate) fn keep_captures(&self) {
        self.keep(CAPTURES, || lock(&self.captures).all().cloned().collect::<Vec<_>>());
    }
}
