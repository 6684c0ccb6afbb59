//! Notices changes to a workspace's files.

use std::path::PathBuf;

use echolot_common::blocking;
use echolot_proto::{Error, Result};
use echolot_workspace::{MANIFEST, Root};
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

/// Watches the top of a workspace, and some of its folders with all that is in them.
pub struct FileWatch {
    watcher: RecommendedWatcher,
    root: Root,
    folders: &'static [&'static str],
}

impl FileWatch {
    /// Prepares a watch, which [`Self::renew`] starts. `on_change` is called from another thread, for a change to the
    /// manifest or in one of the folders.
    pub fn new(root: &Root, folders: &'static [&'static str], on_change: impl Fn() + Send + 'static) -> Result<Self> {
        let sources: Vec<_> = folders.iter().chain([&MANIFEST]).map(|name| root.path().join(name)).collect();
        let on_event = move |event: notify::Result<Event>| match event {
            Ok(event) if is_irrelevant(&event, &sources) => {}
            // After an error, a change may have been missed.
            _ => on_change(),
        };
        let watcher = notify::recommended_watcher(on_event).map_err(|cause| failure(root, cause))?;
        Ok(Self { watcher, root: root.clone(), folders })
    }

    /// Starts watching. Call it again after each change, since a folder may not have been there before.
    pub fn renew(&mut self) -> Result<()> {
        blocking(|| self.watch_existing_folders()).map_err(|cause| failure(&self.root, cause))
    }

    fn watch_existing_folders(&mut self) -> notify::Result<()> {
        self.watcher.watch(self.root.path(), RecursiveMode::NonRecursive)?;
        for folder in self.folders {
            if self.root.holds(folder) {
                self.watcher.watch(&self.root.path().join(folder), RecursiveMode::Recursive)?;
            }
        }
        Ok(())
    }
}

/// Says whether an event leaves `sources` as they were. Reading a file is an event too, and a log may well be written
/// beside the manifest.
fn is_irrelevant(event: &Event, sources: &[PathBuf]) -> bool {
    let is_related = |path: &PathBuf| sources.iter().any(|source| path.starts_with(source) || source.starts_with(path));
    event.kind.is_access() || (!event.need_rescan() && !event.paths.iter().any(is_related))
}

fn failure(root: &Root, cause: notify::Error) -> Error {
    Error::io(format_args!("watch {}", root.path().display()), cause)
}
