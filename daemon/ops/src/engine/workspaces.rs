//! The open workspaces. One opens when it is first used, and costs a few empty maps until something is sent.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use echolot_pipeline::ServerMemory;
use echolot_policy::Reviews;
use echolot_proto::mocks::RunningMock;
use echolot_proto::{Caller, Error, Result, lock};
use echolot_request::{ActorKind, Captures, CookieJar, Scope, ScopeParts, StoredSecrets, WorkspaceFacts};
use echolot_workspace::{MANIFEST, Root, Workspace};

use super::Engine;
use super::memory::ActorMemory;
use super::mocks::Mocks;
use super::offers::Offers;
use super::record::OpenRecord;

/// What is remembered of a workspace between calls. Its files are not: they are read each time.
pub struct OpenWorkspace {
    pub facts: Arc<WorkspaceFacts>,
    pub servers: Arc<ServerMemory>,
    /// What the commands of people have left. Each agent has a memory of its own.
    pub persons_memory: Arc<ActorMemory>,
    pub offers: Offers,
    pub mocks: Mocks,
}

/// What a person's sends have left in an open workspace.
pub struct Remembered {
    captures: Captures,
    cookies: CookieJar,
}

#[derive(Default)]
pub struct Workspaces {
    /// With whether it is open. A closed one stays while an agent uses it, whose redaction needs its secrets.
    all: Mutex<HashMap<Root, (Arc<OpenWorkspace>, bool)>>,
    /// Held while the record is written. It holds why the last reading or writing failed.
    recording: Mutex<Option<Error>>,
}

impl Engine {
    /// A scope of `workspace` outside of any environment. Making one opens the workspace.
    pub(crate) fn scope(
        &self,
        workspace: Workspace,
        caller: &Arc<Caller>,
        actor: ActorKind,
        started_with: Option<String>,
    ) -> Scope {
        Scope::new(ScopeParts {
            facts: self.open(&workspace.root).facts.clone(),
            stored: StoredSecrets::of(&self.vault, &workspace, caller),
            workspace,
            caller: caller.clone(),
            actor,
            started_with,
            reviews: Arc::new(Reviews::of(self.home())),
            is_headless: !self.is_daemon(),
        })
    }

    fn new_open_workspace(&self, root: &Root) -> Arc<OpenWorkspace> {
        let facts = Arc::new(WorkspaceFacts::default());
        Arc::new(OpenWorkspace {
            servers: Arc::new(ServerMemory::new(facts.clone(), self.state_of(root).join("plugins"))),
            persons_memory: Arc::default(),
            offers: Offers::default(),
            mocks: Mocks::new(facts.clone()),
            facts,
        })
    }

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
            let (open, is_open) = all.entry(root.clone()).or_insert_with(|| (self.new_open_workspace(root), false));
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
        if !self.is_daemon() {
            return Ok(());
        }
        self.note_change();
        let mut failure = lock(&self.workspaces.recording);
        let written = OpenRecord::new(self.workspaces(), self.watches.orders()).write(self.home());
        *failure = written.clone().inspect_err(|error| tracing::warn!("{error}")).err();
        written
    }

    /// Opens what the last daemon had open, and takes up its watches. `last_folder_of` follows a workspace that has moved.
    pub(crate) fn reopen(self: &Arc<Self>, last_folder_of: impl Fn(&Path) -> PathBuf) {
        let OpenRecord { workspaces, mut watches, .. } = OpenRecord::read(self.home()).unwrap_or_else(|error| {
            tracing::warn!("{error}");
            *lock(&self.workspaces.recording) = Some(error);
            OpenRecord::default()
        });
        for watch in &mut watches {
            watch.workspace = last_folder_of(&watch.workspace);
        }
        for path in workspaces.iter().map(|path| last_folder_of(path)) {
            // One with a watch may be on a disk that is mounted later.
            if path.join(MANIFEST).exists() || watches.iter().any(|watch| watch.workspace == path) {
                let root = Root::remembered(path);
                let open = self.new_open_workspace(&root);
                lock(&self.workspaces.all).insert(root, (open, true));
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
        lock(&open.persons_memory.captures).keep(&captures.all().cloned().collect::<Vec<_>>());
        *lock(&open.persons_memory.cookies) = cookies;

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
    pub(crate) fn mark_closed(&self, root: &Root) -> Option<Remembered> {
        let mut all = lock(&self.workspaces.all);
        let (open, is_open) = all.get_mut(root)?;
        let captures = std::mem::take(&mut *lock(&open.persons_memory.captures));
        let cookies = std::mem::take(&mut *lock(&open.persons_memory.cookies));
        open.persons_memory.runs.clear();
        std::mem::take(is_open).then_some(Remembered { captures, cookies })
    }

    /// Ends the connections and mocks of a workspace that was closed.
    pub(crate) async fn release(&self, root: &Root) {
        self.services.connections.close(|place| place.root == *root).await;
        self.stop_mocks(|mock| mock.workspace.as_deref() == Some(root.path())).await;
        lock(&self.workspaces.all).retain(|_, (open, is_open)| *is_open || Arc::strong_count(open) > 1);
    }

    pub(crate) fn workspace_problems(&self) -> Vec<String> {
        let gone = self.workspaces().into_iter().filter(|path| !path.join(MANIFEST).exists());
        let gone = gone.map(|path| format!("The workspace {} is gone. `echolot close` forgets it.", path.display()));
        gone.chain(lock(&self.workspaces.recording).iter().map(Error::to_string)).collect()
    }

    /// Ends the watches and connections of a server that was removed.
    pub(crate) async fn let_go_of_server(&self, root: &Root, slug: &str) -> Result<()> {
        if !self.watches.end(|order| order.workspace == root.path() && order.server == slug).is_empty() {
            self.record_open()?;
        }
        self.services.connections.close(|place| place.root == *root && place.server == slug).await;
        Ok(())
    }

    pub fn mocks(&self) -> Vec<RunningMock> {
        let mut all: Vec<_> = self.opened().iter().flat_map(|open| open.mocks.list()).collect();
        all.sort_by(|a, b| a.url.cmp(&b.url));
        all
    }

    /// Says how many were stopped, once their ports are free.
    pub(crate) async fn stop_mocks(&self, is_meant: impl Fn(&RunningMock) -> bool) -> usize {
        let mut stopping = Vec::new();
        for open in self.opened() {
            stopping.extend(open.mocks.take(&is_meant));
        }
        let count = stopping.len();
        for running in stopping {
            running.server.stop().await;
        }
        self.note_change();
        count
    }
}
