//! Describes the workspace, its capabilities and its runs, for both the meta tools and the resources.

use std::collections::BTreeMap;
use std::sync::Arc;

use echolot_ops::catalogue::{Capability, CapabilitySource, DirectoryEntry};
use echolot_ops::{self as ops, Agent, Context};
use echolot_proto::{Result, VERSION};
use serde_json::{Value, json};

use super::callee::ToolCallee;
use crate::budget::{self, Budget};

/// An overview of the agent's workspace, which counts its capabilities and does not list them.
pub(crate) async fn workspace(context: &Context, agent: &Agent) -> Result<Value> {
    let workspace = ops::workspaces::look(context, "the workspace").await?;
    let options = agent.options();
    let directory = ops::capabilities::directory(agent);
    let mut capabilities_by_kind = BTreeMap::new();
    let mut requests_by_folder = BTreeMap::new();
    for capability in directory.offered(&options.toolsets) {
        *capabilities_by_kind.entry(capability.source.kind()).or_insert(0) += 1;
        if let CapabilitySource::Request(path) = &capability.source {
            let top_folder = path.split_once('/').map_or("", |(folder, _)| folder);
            *requests_by_folder.entry(top_folder).or_insert(0) += 1;
        }
    }
    let mut environments = Vec::new();
    for environment in &workspace.environments {
        environments.push(json!({"slug": environment.value.slug, "protected": environment.value.protected}));
    }
    Ok(json!({
        "workspace": workspace.name(),
        "version": VERSION,
        "environment": options.environment,
        "environments": environments,
        "policy": options.policy,
        "mode": host_mode(agent.can_ask()),
        "toolsets": options.toolsets,
        "capabilities": capabilities_by_kind,
        "request_folders": requests_by_folder,
        "plugins": ops::plugins::plugin_statuses(agent),
    }))
}

/// The word for the kind of host that serves the agent. Only the daemon can ask a person.
pub(crate) fn host_mode(can_ask: bool) -> &'static str {
    if can_ask { "daemon" } else { "headless" }
}

/// The capability that a call of `id` would reach, in full.
pub(crate) async fn capability_by_id(context: &Context, agent: &Arc<Agent>, id: &str) -> Result<Value> {
    ops::workspaces::look(context, "a capability").await?;
    let callee = ToolCallee::find(agent, id).await?;
    definition_of(agent, callee.name(), &callee.source()).map(|capability| full_capability(&capability))
}

/// The capability with this source: as it is listed under the name or id `listed_as`, or else as its files are now.
pub(crate) fn definition_of(agent: &Agent, listed_as: &str, source: &CapabilitySource) -> Result<Capability> {
    let catalogue = ops::capabilities::catalogue(agent);
    match (catalogue.find(listed_as, &agent.options().toolsets), source) {
        (Ok(listed), _) if listed.source == *source => Ok(listed.clone()),
        (_, CapabilitySource::Request(path)) => ops::capabilities::saved_request_capability(agent, path),
        (found, _) => found.cloned(),
    }
}

/// Enough of a capability to choose it by.
pub(crate) fn brief_capability(DirectoryEntry { id, source, description }: &DirectoryEntry) -> Value {
    json!({"id": id, "kind": source.kind(), "description": description})
}

/// Enough of a capability to call it: its id and kind, and its definition as a tool.
pub(crate) fn full_capability(capability: &Capability) -> Value {
    let mut described = json!({"id": capability.id, "kind": capability.source.kind()});
    if let Value::Object(definition) = super::definition(capability) {
        for (name, member) in definition {
            described[name] = member;
        }
    }
    described
}

/// The journal of a run, or only that of one `block`. A long journal loses its graph first, and then all of each block
/// but its status.
pub(crate) async fn journal(context: &Context, run_id: &str, block: Option<&str>, budget: Budget) -> Result<Value> {
    let is_too_long = |result: &Value| budget::json_length(result) > budget.result;
    let mut journal = ops::flows::journal(context, run_id).await?;
    if let Some(block) = block {
        journal.narrow(block)?;
    }
    let mut described = json!(journal);
    if (block.is_some() || is_too_long(&described))
        && let Some(members) = described.as_object_mut()
    {
        members.shift_remove("graph");
    }
    if block.is_none() && is_too_long(&described) {
        let statuses =
            journal.blocks.iter().map(|block| json!({"id": block.key(), "status": block.status, "note": block.note}));
        described["blocks"] = statuses.collect();
        described["cut"] = "Inputs and outputs are left out. Name a `block` to echolot_runs_show for its own.".into();
    }
    Ok(described)
}
