//! Lists an agent's tools, and tells its client when that list has changed.

use echolot_ops::catalogue::CapabilitySource;
use echolot_ops::{self as ops, Agent};
use serde_json::Value;

use crate::tools;

/// Holds the catalogue's fingerprint at the last `tools/list`. With it, the next host can tell what changed since.
const SNAPSHOT_PART: &str = "listed-tools";

/// The definitions of the tools that the agent's options offer. The snapshot notes which catalogue they came from.
pub(super) fn list(agent: &Agent) -> Vec<Value> {
    let catalogue = ops::capabilities::read_catalogue(agent);
    agent.snapshot().keep(SNAPSHOT_PART, || catalogue.fingerprint);
    let options = agent.options();
    let mut definitions = Vec::new();
    for capability in catalogue.offered(&options.toolsets) {
        let is_meta_tool = capability.source == CapabilitySource::Own(None);
        if is_meta_tool || !options.only_meta {
            definitions.push(tools::definition(capability));
        }
    }
    definitions
}

/// Calls `notify` after each change to the catalogue, until it says that the client was not reached.
pub(super) async fn announce_changes<Reached: Future<Output = bool>>(agent: &Agent, notify: impl Fn() -> Reached) {
    let mut fingerprints = ops::capabilities::catalogue_changes(agent);
    let last_listed = agent.kept(SNAPSHOT_PART).ok().flatten();
    let mut known = last_listed.or(*fingerprints.borrow());
    loop {
        let current = *fingerprints.borrow_and_update();
        let has_changed = current.is_some() && known.is_some() && current != known;
        if has_changed && !notify().await {
            return;
        }
        known = current.or(known);
        if fingerprints.changed().await.is_err() {
            return;
        }
    }
}
