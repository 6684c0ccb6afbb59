//! Keeps a workspace's catalogue current while agents are connected.
//!
//! The catalogue only finds things. A call reads its own files again.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use echolot_proto::Result;
use echolot_workspace::{MANIFEST, Root};
use notify::{RecursiveMode, Watcher};
use tokio::sync::watch;

use super::Catalogue;
use crate::flows::Definitions;
use crate::{Agent, blocking, lock};

const FOLDERS: [&str; 4] = ["requests", "flows", "mcp-servers", "environments"];
/// An editor saves in several steps, and an import writes many files.
const SETTLE: Duration = Duration::from_millis(40);
/// For when the system has no watch to spare.
const POLL: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Offers {
    /// With the count of changes that it has seen.
    catalogue: Mutex<Option<(Arc<Catalogue>, u64)>>,
    changes: watch::Sender<u64>,
    /// The latest catalogue's.
    fingerprint: watch::Sender<Option<u64>>,
    /// Held by the one agent that watches for all.
    watching: tokio::sync::Mutex<()>,
    pub flows: Definitions,
}

impl Offers {
    pub fn note_change(&self) {
        self.changes.send_modify(|changes| *changes += 1);
    }

    pub fn changes(&self) -> watch::Receiver<u64> {
        self.changes.subscribe()
    }
}

impl Agent {
    /// As it was last read, unless a change has been noticed since.
    pub fn catalogue(&self) -> Arc<Catalogue> {
        let offers = &self.open.offers;
        let current = lock(&offers.catalogue).clone().filter(|(_, seen)| *seen == *offers.changes.borrow());
        current.map_or_else(|| self.read_catalogue(), |(catalogue, _)| catalogue)
    }

    pub fn read_catalogue(&self) -> Arc<Catalogue> {
        let (offers, seen) = (&self.open.offers, *self.open.offers.changes.borrow());
        let new = blocking(|| Catalogue::read(&self.engine, &self.files_now()));
        let mut kept = lock(&offers.catalogue);
        // The old one may have its index, and a reading that began later may have ended earlier.
        let old = kept.take().filter(|(old, old_seen)| old.fingerprint == new.fingerprint || *old_seen > seen);
        let (catalogue, seen) = old.map_or_else(|| (Arc::new(new), seen), |(old, old_seen)| (old, seen.max(old_seen)));
        *kept = Some((catalogue.clone(), seen));
        offers.fingerprint.send_if_modified(|last| last.replace(catalogue.fingerprint) != Some(catalogue.fingerprint));
        catalogue
    }

    /// Has the catalogue's fingerprint, once one has been read.
    pub fn catalogue_changes(&self) -> watch::Receiver<Option<u64>> {
        self.open.offers.fingerprint.subscribe()
    }

    /// Watches the files, and lists the plugins that need it. It never returns.
    pub async fn keep_catalogue_current(self: &Arc<Self>) {
        tokio::join!(self.watch_files(), self.keep_plugins_listed());
    }

    async fn watch_files(&self) {
        let offers = &self.open.offers;
        let (_turn, mut changes) = (offers.watching.lock().await, offers.changes());
        let noted = offers.changes.clone();
        let sources: Vec<_> = FOLDERS.into_iter().chain([MANIFEST]).map(|name| self.root.path().join(name)).collect();
        // Reading a file is an event too, and a log may well be written beside the manifest.
        let hear = move |event: notify::Result<notify::Event>| {
            let is_other =
                |path: &PathBuf| sources.iter().all(|source| !path.starts_with(source) && !source.starts_with(path));
            if !event.is_ok_and(|it| it.kind.is_access() || (!it.need_rescan() && it.paths.iter().all(is_other))) {
                noted.send_modify(|changes| *changes += 1);
            }
        };
        let mut watcher = notify::recommended_watcher(hear).ok();
        loop {
            let is_watched = watcher.as_mut().is_some_and(|watcher| blocking(|| watch(watcher, &self.root)).is_ok());
            changes.mark_unchanged();
            let catalogue = self.read_catalogue();
            blocking(|| catalogue.index());
            if is_watched {
                let _ = changes.changed().await;
            } else {
                let _ = tokio::time::timeout(POLL, changes.changed()).await;
            }
            tokio::time::sleep(SETTLE).await;
        }
    }
}

/// Again after each change, since a folder may not have been there before.
fn watch(watcher: &mut impl Watcher, root: &Root) -> Result<(), notify::Error> {
    watcher.watch(root.path(), RecursiveMode::NonRecursive)?;
    let mut folders = FOLDERS.into_iter().filter(|folder| root.holds(folder));
    folders.try_for_each(|folder| watcher.watch(&root.path().join(folder), RecursiveMode::Recursive))
}
