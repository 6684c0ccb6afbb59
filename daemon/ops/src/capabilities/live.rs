//! Keeps a workspace's catalogue current while agents are connected.
//!
//! The catalogue only finds things. A call reads its own files again.

use std::sync::Arc;
use std::time::Duration;

use echolot_common::blocking;
use echolot_proto::lock;
use tokio::sync::watch;

use super::catalogue_of;
use crate::agent::Agent;
use crate::catalogue::Catalogue;
use crate::file_watch::FileWatch;
use crate::plugins::listing::keep_plugins_listed;

const FOLDERS: &[&str] = &["requests", "flows", "mcp-servers", "environments"];

/// An editor saves in several steps, and an import writes many files.
const SETTLE: Duration = Duration::from_millis(40);

/// For when the system has no watch to spare.
const POLL: Duration = Duration::from_secs(2);

/// As it was last read, unless a change has been noticed since.
pub fn catalogue(agent: &Agent) -> Arc<Catalogue> {
    let offers = &agent.session.open.offers;
    let current =
        lock(&offers.catalogue).clone().filter(|(_, seen)| *seen == *agent.session.open.servers.offer_changes.borrow());
    current.map_or_else(|| read_catalogue(agent), |(catalogue, _)| catalogue)
}

pub fn read_catalogue(agent: &Agent) -> Arc<Catalogue> {
    let (offers, seen) = (&agent.session.open.offers, *agent.session.open.servers.offer_changes.borrow());
    let new = blocking(|| catalogue_of(agent.toolbox, &agent.session.open, &agent.workspace_now()));
    let mut kept = lock(&offers.catalogue);
    // The old one may have its index, and a reading that began later may have ended earlier.
    let old = kept.take().filter(|(old, old_seen)| old.fingerprint == new.fingerprint || *old_seen > seen);
    let (catalogue, seen) = old.map_or_else(|| (Arc::new(new), seen), |(old, old_seen)| (old, seen.max(old_seen)));
    *kept = Some((catalogue.clone(), seen));
    offers.fingerprint.send_if_modified(|last| last.replace(catalogue.fingerprint) != Some(catalogue.fingerprint));
    catalogue
}

/// Has the catalogue's fingerprint, once one has been read.
pub fn catalogue_changes(agent: &Agent) -> watch::Receiver<Option<u64>> {
    agent.session.open.offers.fingerprint.subscribe()
}

/// Watches the files, and lists the plugins that need it. It never returns.
pub async fn keep_catalogue_current(agent: &Arc<Agent>) {
    tokio::join!(watch_files(agent), keep_plugins_listed(agent));
}

async fn watch_files(agent: &Agent) {
    let open = &agent.session.open;
    let _turn = open.offers.watching.lock().await;
    let mut changes = open.servers.offer_changes.subscribe();
    let servers = open.servers.clone();
    let mut file_watch = FileWatch::new(&agent.session.root, FOLDERS, move || servers.note_offer_change()).ok();
    loop {
        let is_watched = file_watch.as_mut().is_some_and(|file_watch| file_watch.renew().is_ok());
        changes.mark_unchanged();
        let catalogue = read_catalogue(agent);
        blocking(|| catalogue.index());
        if is_watched {
            let _ = changes.changed().await;
        } else {
            let _ = tokio::time::timeout(POLL, changes.changed()).await;
        }
        tokio::time::sleep(SETTLE).await;
    }
}
