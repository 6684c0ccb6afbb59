//! Lists an agent's tools, and tells its client when that list has changed.

use echolot_ops::catalogue::{Capability, CapabilitySource};
use echolot_ops::{self as ops, Agent};
use echolot_proto::serve::ServeOptions;
use serde_json::Value;

use crate::tools;

/// Holds the catalogue's fingerprint at the last `tools/list`. With it, the next host can tell what changed since.
const SNAPSHOT_PART: &str = "listed-tools";
/// The tools of Echolot's own that a plugin's result or its absence may call for.
const BESIDE_PLUGINS: [&str; 3] = ["await_approval", "query_response", "echolot_describe"];

/// The definitions of the tools that the agent's options offer. The snapshot notes which catalogue they came from.
pub(super) fn list(agent: &Agent) -> Vec<Value> {
    let catalogue = ops::capabilities::read_catalogue(agent);
    agent.snapshot().keep(SNAPSHOT_PART, || catalogue.fingerprint);
    let options = agent.options();
    let mut definitions = Vec::new();
    for capability in catalogue.offered(&options.toolsets) {
        if is_listed(capability, options) {
            definitions.push(tools::definition(capability));
        }
    }
    definitions
}

fn is_listed(capability: &Capability, options: &ServeOptions) -> bool {
    if options.only_plugins {
        matches!(capability.source, CapabilitySource::Plugin { .. }) || BESIDE_PLUGINS.contains(&capability.id.as_str())
    } else {
        !options.only_meta || capability.source == CapabilitySource::Own(None)
    }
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
