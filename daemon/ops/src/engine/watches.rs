//! Watches that the daemon keeps after their command has ended, and across restarts.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use echolot_proto::inspect::watch::{Heard, KeptWatch, WatchState};
use echolot_proto::inspect::{Connect, Server};
use echolot_proto::{Error, lock};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// The watches that the daemon keeps.
#[derive(Default)]
pub struct KeptWatches(Mutex<Vec<RunningWatch>>);

impl KeptWatches {
    pub fn add(&self, watch: RunningWatch) {
        lock(&self.0).push(watch);
    }

    pub fn list(&self) -> Vec<KeptWatch> {
        lock(&self.0).iter().map(RunningWatch::describe).collect()
    }

    pub fn records(&self) -> Vec<WatchRecord> {
        lock(&self.0).iter().map(|watch| watch.record.clone()).collect()
    }

    /// Ends and forgets the watches that are meant, and describes each.
    pub fn end(&self, is_meant: impl Fn(&WatchRecord) -> bool) -> Vec<KeptWatch> {
        let mut ended = Vec::new();
        for watch in lock(&self.0).extract_if(.., |watch| is_meant(&watch.record)) {
            watch.cancel.cancel();
            ended.push(watch.describe());
        }
        ended
    }

    /// Stops all watches, and keeps them in the list for the next daemon.
    pub fn suspend(&self) {
        for watch in lock(&self.0).iter() {
            watch.cancel.cancel();
        }
    }
}

/// A watch as it is written down.
#[derive(Clone, Serialize, Deserialize)]
pub struct WatchRecord {
    pub workspace: PathBuf,
    pub server: String,
    pub environment: Option<String>,
    pub timeout_ms: Option<u64>,
    /// The person's `PATH` and the like. Their secrets stay in memory, and end with the daemon.
    pub variables: BTreeMap<String, String>,
    /// The names of the variables that the watch uses besides. Without them it would go on with a default, or around a
    /// proxy.
    pub withheld: Vec<String>,
}

impl WatchRecord {
    /// Returns how the watch connects to its server.
    pub fn connect(&self) -> Connect {
        Connect {
            workspace: Some(self.workspace.clone()),
            environment: self.environment.clone(),
            timeout_ms: self.timeout_ms,
            ..Connect::to(Server::Saved(self.server.clone()))
        }
    }

    /// Says whether both watch the same server in the same environment.
    pub fn has_same_server(&self, other: &Self) -> bool {
        self.workspace == other.workspace && self.server == other.server && self.environment == other.environment
    }
}

/// A kept watch, and the handles of the task that runs it.
pub struct RunningWatch {
    pub record: WatchRecord,
    pub state: watch::Receiver<WatchProgress>,
    pub cancel: CancellationToken,
}

impl RunningWatch {
    fn describe(&self) -> KeptWatch {
        let WatchRecord { workspace, server, environment, .. } = self.record.clone();
        let (state, cause) = match &*self.state.borrow() {
            WatchProgress::Connecting => (WatchState::Connecting, None),
            WatchProgress::Watching(_) => (WatchState::Watching, None),
            WatchProgress::Retrying(cause) => (WatchState::Retrying, Some(cause.clone())),
            WatchProgress::Ended(error) => (WatchState::Paused, Some(error.to_string())),
        };
        KeptWatch { workspace, server, environment, state, cause }
    }
}

/// How far a watch's task has come.
#[derive(Clone)]
pub enum WatchProgress {
    Connecting,
    Watching(Heard),
    /// The connection was lost for this reason, and will be tried again.
    Retrying(String),
    Ended(Error),
}
