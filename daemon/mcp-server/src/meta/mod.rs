//! The meta tools, which reach every capability at a cost that does not grow with their number.

pub(crate) mod echolot_describe;
pub(crate) mod echolot_invoke;
pub(crate) mod echolot_plugins_install;
pub(crate) mod echolot_run;
pub(crate) mod echolot_runs_rerun;
pub(crate) mod echolot_runs_show;
pub(crate) mod echolot_search;
pub(crate) mod echolot_validate;

use echolot_ops::catalogue::Capability;
use echolot_ops::flows::FlowReference;
use echolot_proto::{Error, Result};
use serde_json::{Value, json};

use crate::registry;

fn wanted(path: Option<String>, source: Option<String>) -> Result<FlowReference> {
    match (path, source) {
        (Some(path), None) => Ok(FlowReference::Named(path)),
        (None, Some(source)) => Ok(FlowReference::Source(source)),
        _ => Err(Error::usage("Give either `path` or `source`.").hint("list_flows shows the saved flows.")),
    }
}

/// Enough to choose it by.
pub(crate) fn brief(capability: &Capability) -> Value {
    let description = capability.definition["description"].as_str().unwrap_or_default();
    json!({"id": capability.id, "kind": capability.source.kind(), "description": echolot_proto::text::shorten(description, 200)})
}

/// Enough to call it.
pub(crate) fn whole(capability: &Capability) -> Value {
    let mut whole = json!({"id": capability.id, "kind": capability.source.kind()});
    whole
        .as_object_mut()
        .zip(registry::definition(capability).as_object_mut())
        .into_iter()
        .for_each(|(all, rest)| all.append(rest));
    whole
}
