//! The resources, which the meta tools describe too.

use std::collections::BTreeMap;

use echolot_ops as ops;
use echolot_ops::catalogue::CapabilitySource;
use echolot_ops::{Agent, Context};
use echolot_proto::policy::Verdict;
use echolot_proto::{Code, Error, Result, VERSION};
use serde_json::{Map, Value, json};
use std::sync::Arc;

use crate::callee::Callee;
use crate::{budget, meta};

const SCHEME: &str = "echolot://";

const FIXED: [(&str, &str); 3] = [
    ("environment", "This workspace: its environments, plugins and toolsets, and how many capabilities it has."),
    ("capabilities", "The id of everything that can be called."),
    ("policies", "What this connection may do: the verdict for each kind of action, the known hosts and the limits."),
];
const TEMPLATES: [(&str, &str); 2] =
    [("capability/{id}", "One capability, with its schema."), ("runs/{runId}", "The journal of a flow's run.")];

pub(crate) fn fixed() -> Vec<Value> {
    FIXED.iter().map(|entry| definition("uri", entry)).collect()
}

pub(crate) fn templates() -> Vec<Value> {
    TEMPLATES.iter().map(|entry| definition("uriTemplate", entry)).collect()
}

fn definition(key: &str, (path, description): &(&str, &str)) -> Value {
    let name = path.split('/').next();
    json!({key: format!("{SCHEME}{path}"), "name": name, "description": description, "mimeType": "application/json"})
}

pub(crate) async fn read(call: &Context, agent: &Arc<Agent>, uri: &str) -> Result<Value> {
    let path = percent_encoding::percent_decode_str(uri.strip_prefix(SCHEME).unwrap_or_default()).decode_utf8_lossy();
    match path.split_once('/').unwrap_or((&path, "")) {
        ("environment", "") => environment(call, agent).await,
        ("capabilities", "") => capabilities(call, agent).await,
        ("policies", "") => policies(call, agent).await,
        ("capability", id) => capability(call, agent, id).await.map_err(|error| match error.code {
            Code::Usage => Error { code: Code::NotFound, ..error },
            _ => error,
        }),
        ("runs", run) => journal(call, run, None).await,
        _ => Err(Error::new(Code::NotFound, format!("There is no resource `{uri}`.")).hint("See resources/list.")),
    }
}

pub(crate) async fn environment(call: &Context, agent: &Agent) -> Result<Value> {
    let workspace = ops::workspaces::look(call, "the workspace").await?;
    let (catalogue, mut counts, mut groups) = (ops::capabilities::catalogue(agent), BTreeMap::new(), BTreeMap::new());
    for capability in catalogue.offered(&agent.options().toolsets) {
        *counts.entry(capability.source.kind()).or_insert(0) += 1;
        if let CapabilitySource::Request(path) = &capability.source {
            *groups.entry(path.split_once('/').map_or("", |(folder, _)| folder)).or_insert(0) += 1;
        }
    }
    let environments =
        workspace.environments.iter().map(|it| json!({"slug": it.value.slug, "protected": it.value.protected}));
    Ok(json!({
        "workspace": workspace.name(),
        "version": VERSION,
        "environment": agent.options().environment,
        "environments": environments.collect::<Vec<_>>(),
        "policy": agent.options().policy,
        "mode": mode(agent.can_ask()),
        "toolsets": agent.options().toolsets,
        "capabilities": counts,
        "request_folders": groups,
        "plugins": ops::plugins::plugin_statuses(agent),
    }))
}

async fn capabilities(call: &Context, agent: &Agent) -> Result<Value> {
    ops::workspaces::look(call, "the capabilities").await?;
    let (catalogue, toolsets) = (ops::capabilities::read_catalogue(agent), &agent.options().toolsets);
    let (total, mut listed) =
        (catalogue.offered(toolsets).count(), catalogue.offered(toolsets).map(meta::brief).collect::<Vec<_>>());
    if budget::take_fitting(listed.iter().cloned(), budget::CONTENT).len() < total {
        listed = budget::take_fitting(catalogue.offered(toolsets).map(|it| json!({"id": it.id})), budget::CONTENT);
    }
    let mut result = json!({"total": total, "capabilities": listed});
    if listed.len() < total {
        result["cut"] = "These are the first. echolot_search finds the others.".into();
    }
    Ok(result)
}

pub(crate) async fn capability(call: &Context, agent: &Arc<Agent>, id: &str) -> Result<Value> {
    ops::workspaces::look(call, "a capability").await?;
    let name = Callee::find(agent, id).await?.name().to_owned();
    ops::capabilities::catalogue(agent).find(&name, &agent.options().toolsets).map(meta::whole)
}

/// A long one has only each block's status, unless a `block` is named.
pub(crate) async fn journal(call: &Context, run: &str, block: Option<&str>) -> Result<Value> {
    let mut journal = ops::flows::journal(call, run).await?;
    block.iter().try_for_each(|block| journal.narrow(block))?;
    let mut value = json!(journal);
    if block.is_some() || budget::length(&value) > budget::MAX_RESULT {
        value.as_object_mut().map(|members| members.shift_remove("graph"));
    }
    if block.is_none() && budget::length(&value) > budget::MAX_RESULT {
        value["blocks"] =
            journal.blocks.iter().map(|it| json!({"id": it.key(), "status": it.status, "note": it.note})).collect();
        value["cut"] = "Inputs and outputs are left out. Name a `block` to echolot_runs_show for its own.".into();
    }
    Ok(value)
}

fn mode(can_ask: bool) -> &'static str {
    if can_ask { "daemon" } else { "headless" }
}

async fn policies(call: &Context, agent: &Agent) -> Result<Value> {
    let policies = ops::oversight::policies(call).await?;
    let in_effect =
        |verdict: Verdict| if verdict == Verdict::Ask && !policies.can_ask { Verdict::Refuse } else { verdict };
    let actions =
        policies.verdicts.iter().map(|(action, verdict)| (action.to_string(), in_effect(*verdict).name().into()));
    Ok(json!({
        "policy": agent.options().policy,
        "mode": mode(policies.can_ask),
        "environment": agent.options().environment,
        "actions": actions.collect::<Map<_, _>>(),
        "known_hosts": policies.known_hosts,
        "allowed_hosts": policies.rules.allowed_hosts.iter().map(|host| &host.text).collect::<Vec<_>>(),
        "protected_environments": policies.protected_environments,
        "max_requests": policies.rules.max_requests,
        "max_requests_per_minute": policies.rules.max_requests_per_minute,
        "requests_sent": policies.requests_sent,
    }))
}
