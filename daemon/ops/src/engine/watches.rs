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

#[derive(Default)]
pub struct KeptWatches(Mutex<Vec<RunningWatch>>);

/// A watch as it is written down.
#[derive(Clone, Serialize, Deserialize)]
pub struct WatchOrder {
    pub workspace: PathBuf,
    pub server: String,
    pub environment: Option<String>,
    pub timeout_ms: u64,
    /// The person's `PATH` and the like. Their secrets stay in memory, and end with the daemon.
    pub variables: BTreeMap<String, String>,
    /// The names of those that it uses besides. Without them it would go on with a default, or around a proxy.
    pub withheld: Vec<String>,
}

pub struct RunningWatch {
    pub order: WatchOrder,
    pub state: watch::Receiver<WatchProgress>,
    pub cancel: CancellationToken,
}

#[derive(Clone)]
pub enum WatchProgress {
    Connecting,
    Watching(Heard),
    Retrying(String),
    Ended(Error),
}

impl KeptWatches {
    pub fn add(&self, watch: RunningWatch) {
        lock(&self.0).push(watch);
    }

    pub fn list(&self) -> Vec<KeptWatch> {
        lock(&self.0).iter().map(RunningWatch::describe).collect()
    }

    pub fn orders(&self) -> Vec<WatchOrder> {
        lock(&self.0).iter().map(|kept| kept.order.clone()).collect()
    }

    pub fn end(&self, is_meant: impl Fn(&WatchOrder) -> bool) -> Vec<KeptWatch> {
        let mut all = lock(&self.0);
        all.extract_if(.., |kept| is_meant(&kept.order))
            .inspect(|kept| kept.cancel.cancel())
            .map(|it| it.describe())
            .collect()
    }

    pub fn suspend(&self) {
        lock(&self.0).iter().for_each(|kept| kept.cancel.cancel());
    }
}

impl RunningWatch {
    fn describe(&self) -> KeptWatch {
        let WatchOrder { workspace, server, environment, .. } = self.order.clone();
        let (state, cause) = match &*self.state.borrow() {
            WatchProgress::Connecting => (WatchState::Connecting, None),
            WatchProgress::Watching(_) => (WatchState::Watching, None),
            WatchProgress::Retrying(cause) => (WatchState::Retrying, Some(cause.clone())),
            WatchProgress::Ended(error) => (WatchState::Paused, Some(error.to_string())),
        };
        KeptWatch { workspace, server, environment, state, cause }
    }
}
impl WatchOrder {
    pub fn connect(&self) -> Connect {
        let (workspace, environment) = (Some(self.workspace.clone()), self.environment.clone());
        Connect {
            workspace,
            environment,
            timeout_ms: self.timeout_ms,
            ..Connect::to(Server::Saved(self.server.clone()))
        }
    }

    pub fn is_for(&self, other: &Self) -> bool {
        (&self.workspace, &self.server, &self.environment) == (&other.workspace, &other.server, &other.environment)
    }
}
