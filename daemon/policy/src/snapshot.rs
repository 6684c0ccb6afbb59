//! What the shim keeps of an agent connection, so that a change of host neither loosens anything nor signs the agent
//! out. Grants are not in it: they end with the daemon that gave them.
//!
//! It comes in named parts, each sent when it changes. Hosts of different versions read it, so fields are only added.

use std::sync::Mutex;

use echolot_proto::serve::Snapshot;
use echolot_proto::{Code, Error, Result, lock};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Notify;

/// The parts of an agent's snapshot that the shim has yet to get.
#[derive(Default)]
pub struct SnapshotUpdates {
    parts: Mutex<Snapshot>,
    has_parts: Notify,
}

impl SnapshotUpdates {
    /// Waits until [`Self::take`] may have something.
    pub async fn changed(&self) {
        self.has_parts.notified().await;
    }

    /// Takes out the parts that have changed since the last time.
    pub fn take(&self) -> Snapshot {
        std::mem::take(&mut lock(&self.parts))
    }

    /// Sends a part to the shim. It is worked out under a lock, so that of two calls at once the newer state is kept.
    pub fn keep<T: Serialize>(&self, name: &str, part: impl FnOnce() -> T) {
        self.put(name, part);
        self.has_parts.notify_one();
    }

    /// Like [`Self::keep`], but one change may wait for its call's answer.
    pub fn keep_soon<T: Serialize>(&self, name: &str, part: impl FnOnce() -> T) {
        let was_waiting = self.put(name, part);
        if was_waiting {
            self.has_parts.notify_one();
        }
    }

    /// Stores a part, and says whether an older state of it was still waiting.
    fn put<T: Serialize>(&self, name: &str, part: impl FnOnce() -> T) -> bool {
        let mut parts = lock(&self.parts);
        parts.insert(name.to_owned(), serde_json::to_value(part()).unwrap_or_default()).is_some()
    }
}

/// Reads a part that an earlier host has kept. The error does not quote the part, which may hold a secret.
pub fn snapshot_part<T: DeserializeOwned>(snapshot: &Snapshot, name: &str) -> Result<Option<T>> {
    snapshot.get(name).map(T::deserialize).transpose().map_err(|_| {
        Error::new(Code::Declined, "This agent connection comes from a version of Echolot that is too different.")
            .hint("Reconnect the server in your MCP client.")
    })
}
