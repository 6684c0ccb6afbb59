//! What a workspace offers agents, as it was last read.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use echolot_proto::flow::Definition;

use crate::catalogue::Catalogue;
use tokio::sync::watch;

#[derive(Default)]
pub struct Offers {
    /// The latest catalogue, with the count of changes that it has seen.
    pub catalogue: Mutex<Option<(Arc<Catalogue>, u64)>>,
    /// The latest catalogue's fingerprint.
    pub fingerprint: watch::Sender<Option<u64>>,
    /// Held by the one agent that watches the files for all.
    pub watching: tokio::sync::Mutex<()>,
    /// Each flow's text and definition, by slug. Fluent source has to be run before its tool can be listed.
    pub flows: Mutex<HashMap<String, (String, Option<Definition>)>>,
}
