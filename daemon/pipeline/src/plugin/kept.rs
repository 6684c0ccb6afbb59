//! The plugins that one agent has used. Each lives as long as the agent, since it may hold the agent's work.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use echolot_proto::lock;
use echolot_workspace::model::Server;

use crate::pool::{PoolEntryKeeper, PoolEntryUse};

/// One agent's holds on its plugins' connections.
#[derive(Default)]
pub struct KeptPlugins(Mutex<BTreeMap<String, KeptPlugin>>);

#[derive(Default)]
struct KeptPlugin {
    /// The hold on the latest connection. There is none for a plugin that an earlier host ran.
    keeper: Option<PoolEntryKeeper>,
    /// Whether the connection is another than before, and the agent has yet to be told.
    has_restarted: bool,
}

impl KeptPlugins {
    /// Takes over from a host that has run the plugins with these slugs.
    pub fn after_handover(slugs: BTreeSet<String>) -> Self {
        Self(Mutex::new(slugs.into_iter().map(|slug| (slug, KeptPlugin::default())).collect()))
    }

    pub(crate) fn keep(&self, server: &Server, entry_use: &PoolEntryUse) {
        let mut plugins = lock(&self.0);
        let before = plugins.get(&server.slug);
        if before.and_then(|before| before.keeper.as_ref()).is_some_and(|keeper| keeper.keeps(entry_use)) {
            return;
        }
        // Another run of a client has another environment, so no later agent could share such a server.
        let keeper = Some(PoolEntryKeeper::new(entry_use, server.inherits_environment));
        let has_restarted = before.is_some();
        plugins.insert(server.slug.clone(), KeptPlugin { keeper, has_restarted });
    }

    /// Says once whether the plugin has restarted since the agent's call before the latest.
    pub fn take_restart(&self, slug: &str) -> bool {
        lock(&self.0).get_mut(slug).is_some_and(|plugin| std::mem::take(&mut plugin.has_restarted))
    }

    pub fn slugs(&self) -> BTreeSet<String> {
        lock(&self.0).keys().cloned().collect()
    }

    /// Lets go of every connection.
    pub fn release(&self) {
        for plugin in lock(&self.0).values_mut() {
            plugin.keeper = None;
        }
    }
}
