//! What a workspace offers agents, as it was last read.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use echolot_proto::flow::Definition;
use echolot_workspace::HiddenTools;
use tokio::sync::watch;

use crate::catalogue::Catalogue;

/// One workspace's catalogue, and what makes reading it again cheap. All of its agents share this.
#[derive(Default)]
pub struct OfferCache {
    pub catalogue: Mutex<Option<CachedCatalogue>>,
    /// The latest catalogue's fingerprint.
    pub fingerprint: watch::Sender<Option<u64>>,
    /// The lock of the one agent that watches the files for all.
    pub watching: tokio::sync::Mutex<()>,
    /// The flows, by slug. They are kept since fluent source has to be run before its tool can be listed.
    pub flows: Mutex<HashMap<String, CachedFlow>>,
}

/// The catalogue that was read last.
#[derive(Clone)]
pub struct CachedCatalogue {
    pub catalogue: Arc<Catalogue>,
    /// How many changes to the workspace had been noticed when its reading began.
    pub changes_seen: u64,
    /// What was left out of it.
    pub hidden: HiddenTools,
}

/// A flow's file as it was read last.
pub struct CachedFlow {
    pub text: String,
    /// What the text defines, if that is a usable flow that offers itself as a tool.
    pub definition: Option<Definition>,
}
