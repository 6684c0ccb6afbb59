//! The open workspaces. One opens when it is first used, and costs a few empty maps until something is sent.

mod record;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use echolot_proto::daemon::Closed;
use echolot_proto::workspace::Location;
use echolot_proto::{Error, Result};
use echolot_workspace::{MANIFEST, Root};

use crate::capabilities::Offers;
use crate::captures::Captures;
use crate::cookies::Jar;
use crate::flows::RunMemories;
use crate::inspect::ServerLogs;
use crate::known_secrets::KnownSecrets;
use crate::mocks::Mocks;
use crate::plugins::Shelves;
use crate::{Engine, Person, lock};
use record::Record;

/// What is remembered of a workspace between calls. Its files are not: they are read each time.
#[derive(Default)]
pub(crate) struct OpenWorkspace {
    pub secrets: KnownSecrets,
    pub persons_captures: Mutex<Captures>,
    pub persons_cookies: Arc<Mutex<Jar>>,
    pub persons_runs: RunMemories,
    pub server_logs: ServerLogs,
    pub offers: Offers,
    pub plugins: Shelves,
    pub specs: echolot_openapi::Cache,
    pub mocks: Mocks,
}

/// What a person's sends have left in an open workspace.
struct Remembered {
    captures: Captures,
    cookies: Jar,
}

#[derive(Default)]
pub(crate) struct Workspaces {
    /// With whether it is open. A closed one stays while an agent uses it, whose redaction needs its secrets.
    all: Mutex<HashMap<Root, (Arc<OpenWorkspace>, bool)>>,
    /// Held while the record is written. It holds why the last reading or writing failed.
    recording: Mutex<Option<Error>>,
}

impl Engine {
    pub fn workspaces(&self) -> Vec<PathBuf> {
        let all = lock(&self.workspaces.all);
        let open = all.iter().filter(|(root, (_, is_open))| *is_open && **root != Root::nowhere());
        let mut paths: Vec<_> = open.map(|(root, _)| root.path().into()).collect();
        paths.sort();
        paths
    }

    pub(crate) fn opened(&self) -> Vec<Arc<OpenWorkspace>> {
        lock(&self.workspaces.all).values().map(|(open, _)| open.clone()).collect()
    }

    pub(crate) fn is_open(&self, root: &Root) -> bool {
        lock(&self.workspaces.all).get(root).is_some_and(|(_, is_open)| *is_open)
    }

    pub(crate) fn open(&self, root: &Root) -> Arc<OpenWorkspace> {
        let (open, was_open) = {
            let mut all = lock(&self.workspaces.all);
            let (open, is_open) = all.entry(root.clone()).or_default();
            (open.clone(), std::mem::replace(is_open, true))
        };
        if !was_open && *root != Root::nowhere() {
            // A failure shows in the daemon's status, and must not fail the command that opened it in passing.
            let _ = self.record_open();
        }
        open
    }

    /// Writes down what the next daemon takes up.
    pub(crate) fn record_open(&self) -> Result<()> {
        if self.approvals.is_none() {
            return Ok(());
        }
        self.note_change();
        let mut failure = lock(&self.workspaces.recording);
        let written = Record::new(self.workspaces(), self.watches.orders()).write(&self.home);
        *failure = written.clone().inspect_err(|error| tracing::warn!("{error}")).err();
        written
    }

    pub(crate) fn reopen(self: &Arc<Self>) {
        let Record { workspaces, mut watches, .. } = Record::read(&self.home).unwrap_or_else(|error| {
            tracing::warn!("{error}");
            *lock(&self.workspaces.recording) = Some(error);
            Record::default()
        });
        for watch in &mut watches {
            watch.workspace = self.last_folder_of(&watch.workspace);
        }
        for path in workspaces.iter().map(|path| self.last_folder_of(path)) {
            // One with a watch may be on a disk that is mounted later.
            if path.join(MANIFEST).exists() || watches.iter().any(|watch| watch.workspace == path) {
                lock(&self.workspaces.all).insert(Root::remembered(path), (Arc::default(), true));
            } else {
                tracing::info!("{} is gone, so it is not opened again", path.display());
            }
        }
        self.resume_watches(watches);
    }

    /// Closes a workspace at the path that it has left. Its watches, captures and cookies go on at the new one.
    pub(crate) fn follow_open(self: &Arc<Self>, from: &Root, to: &Root) {
        let Some(Remembered { captures, cookies }) = self.mark_closed(from) else { return };
        let open = self.open(to);
        lock(&open.persons_captures).keep(&captures.all().cloned().collect::<Vec<_>>());
        *lock(&open.persons_cookies) = cookies;

        let mut watches = self.watches.orders();
        watches.retain(|order| order.workspace == from.path());
        self.watches.end(|order| order.workspace == from.path());
        for order in &mut watches {
            order.workspace = to.path().to_owned();
        }
        self.resume_watches(watches);
        // A failure shows in the daemon's status.
        let _ = self.record_open();
        let engine = self.clone();
        let from = from.clone();
        tokio::spawn(async move { engine.release(&from).await });
    }

    /// `None` if it was not open.
    fn mark_closed(&self, root: &Root) -> Option<Remembered> {
        let mut all = lock(&self.workspaces.all);
        let (open, is_open) = all.get_mut(root)?;
        let captures = std::mem::take(&mut *lock(&open.persons_captures));
        let cookies = std::mem::take(&mut *lock(&open.persons_cookies));
        open.persons_runs.clear();
        std::mem::take(is_open).then_some(Remembered { captures, cookies })
    }

    /// Ends the connections and mocks of a workspace that was closed.
    async fn release(&self, root: &Root) {
        self.connections.close(|place| place.root == *root).await;
        self.stop_mocks(|mock| mock.workspace.as_deref() == Some(root.path())).await;
        lock(&self.workspaces.all).retain(|_, (open, is_open)| *is_open || Arc::strong_count(open) > 1);
    }

    pub(crate) fn workspace_problems(&self) -> Vec<String> {
        let gone = self.workspaces().into_iter().filter(|path| !path.join(MANIFEST).exists());
        let gone = gone.map(|path| format!("The workspace {} is gone. `echolot close` forgets it.", path.display()));
        gone.chain(lock(&self.workspaces.recording).iter().map(Error::to_string)).collect()
    }
}

impl Person {
    pub fn open_workspace(&self, location: &Location) -> Result<PathBuf> {
        let workspace = self.load(location)?;
        workspace.manifest.usable()?;
        self.engine.open(&workspace.root);
        self.engine.record_open().map(|()| workspace.root.path().to_owned())
    }

    pub async fn close_workspace(&self, location: &Location) -> Result<Closed> {
        let (engine, root) = (&self.engine, self.find_open(location)?);
        let watches = engine.watches.end(|order| order.workspace == root.path()).len();
        let was_open = engine.mark_closed(&root).is_some();
        engine.release(&root).await;
        engine.record_open()?;
        let agents = engine.agents().iter().filter(|agent| agent.workspace == root.path()).count();
        Ok(Closed { workspace: root.path().to_owned(), was_open, watches, agents })
    }

    /// Also finds an open workspace whose folder is gone.
    pub fn find_open(&self, location: &Location) -> Result<Root> {
        self.load(location).map(|workspace| workspace.root).or_else(|error| {
            let named = self.caller.resolve(location.as_deref().unwrap_or(".".as_ref()));
            let beside = named.parent().and_then(|parent| parent.canonicalize().ok()).zip(named.file_name());
            let path = beside.map_or(named.clone(), |(parent, name)| parent.join(name));
            self.engine.workspaces().contains(&path).then(|| Root::remembered(path)).ok_or(error)
        })
    }
}
