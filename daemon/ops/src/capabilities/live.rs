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
use crate::engine::offers::CachedCatalogue;
use crate::file_watch::FileWatch;
use crate::plugins::listing::keep_plugins_listed;

const WATCHED_FOLDERS: &[&str] = &["requests", "flows", "mcp-servers", "environments", "specs"];

/// How long to wait after a change, since an editor saves in several steps and an import writes many files.
const SETTLE_TIME: Duration = Duration::from_millis(40);

/// How often the files are read when the system has no watch to spare.
const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// Returns the catalogue as it was last read, unless a change has been noticed since.
pub fn catalogue(agent: &Agent) -> Arc<Catalogue> {
    let open = &agent.session.open;
    let cached = lock(&open.offers.catalogue).clone();
    let changes_seen = *open.servers.offer_changes.borrow();
    let hidden = agent.connection.hidden_tools();
    match cached {
        // Another process may have stored a rule, which no watch on the workspace's files notices.
        Some(cached) if cached.changes_seen == changes_seen && cached.hidden == hidden => cached.catalogue,
        _ => read_catalogue(agent),
    }
}

/// Reads the catalogue from the files, and tells those who wait for a change if it has one.
pub fn read_catalogue(agent: &Agent) -> Arc<Catalogue> {
    let open = &agent.session.open;
    let changes_seen = *open.servers.offer_changes.borrow();
    let workspace = blocking(|| agent.workspace_now());
    let new = blocking(|| catalogue_of(agent.toolbox, open, &workspace));
    let hidden = workspace.hidden;

    let mut cache = lock(&open.offers.catalogue);
    let current = match cache.take() {
        // A reading that began later may have ended earlier.
        Some(old) if old.changes_seen > changes_seen => old,
        // The old one may have its directory.
        Some(old)
            if old.changes_seen == changes_seen
                && old.hidden == hidden
                && old.catalogue.fingerprint == new.fingerprint =>
        {
            old
        }
        _ => CachedCatalogue { catalogue: Arc::new(new), changes_seen, hidden },
    };
    let catalogue = current.catalogue.clone();
    *cache = Some(current);
    open.offers.fingerprint.send_if_modified(|last| last.replace(catalogue.fingerprint) != Some(catalogue.fingerprint));
    catalogue
}

/// Returns a channel with the catalogue's fingerprint, once one has been read.
pub fn catalogue_changes(agent: &Agent) -> watch::Receiver<Option<u64>> {
    agent.session.open.offers.fingerprint.subscribe()
}

/// Watches the files, and lists the plugins that need it. It never returns.
pub async fn keep_catalogue_current(agent: &Arc<Agent>) {
    tokio::join!(watch_files(agent), keep_plugins_listed(agent));
}

/// Reads the catalogue after each change. Of a workspace's agents, only one does so at a time.
async fn watch_files(agent: &Agent) {
    let open = &agent.session.open;
    let _turn = open.offers.watching.lock().await;
    let mut changes = open.servers.offer_changes.subscribe();
    let servers = open.servers.clone();
    let mut file_watch = FileWatch::new(&agent.session.root, WATCHED_FOLDERS, move || servers.note_offer_change()).ok();
    loop {
        let is_watched = file_watch.as_mut().is_some_and(|file_watch| file_watch.renew().is_ok());
        changes.mark_unchanged();
        read_catalogue(agent);
        if is_watched {
            let _ = changes.changed().await;
        } else {
            let _ = tokio::time::timeout(POLL_INTERVAL, changes.changed()).await;
            open.servers.note_offer_change();
        }
        tokio::time::sleep(SETTLE_TIME).await;
        agent.connection.hold_restrictions(&agent.workspace_now());
    }
}
