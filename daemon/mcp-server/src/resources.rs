//! The resources under `echolot://`. Those that a meta tool shows too are worded in `tools::descriptions`.

use std::sync::Arc;

use echolot_ops::{self as ops, Agent, Context};
use echolot_proto::policy::Verdict;
use echolot_proto::{Code, Error, Result};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use crate::budget::{self, Budget};
use crate::tools::descriptions;

const SCHEME: &str = "echolot://";

/// The path and the description of each resource whose URI is fixed.
const FIXED: [(&str, &str); 3] = [
    ("environment", "This workspace: its environments, plugins and toolsets, and how many capabilities it has."),
    ("capabilities", "The id of everything that can be called."),
    ("policies", "What this connection may do: the verdict for each kind of action, the known hosts and the limits."),
];
/// The path and the description of each resource whose URI has a parameter.
const TEMPLATES: [(&str, &str); 2] =
    [("capability/{id}", "One capability, with its schema."), ("runs/{runId}", "The journal of a flow's run.")];

/// The content of the resource at `uri`.
pub(crate) async fn read(context: &Context, agent: &Arc<Agent>, uri: &str) -> Result<Value> {
    let encoded_path = uri.strip_prefix(SCHEME).unwrap_or_default();
    let path = percent_decode_str(encoded_path).decode_utf8_lossy();
    match path.split_once('/').unwrap_or((&path, "")) {
        ("environment", "") => descriptions::workspace(context, agent).await,
        ("capabilities", "") => capabilities(context, agent).await,
        ("policies", "") => policies(context, agent).await,
        ("capability", id) => descriptions::capability_by_id(context, agent, id).await.map_err(usage_as_not_found),
        ("runs", run_id) => descriptions::journal(context, run_id, None, Budget::of(Some(agent))).await,
        _ => Err(Error::new(Code::NotFound, format!("There is no resource `{uri}`.")).hint("See resources/list.")),
    }
}

/// The resources as `resources/list` shows them.
pub(crate) fn fixed_definitions() -> Vec<Value> {
    FIXED.iter().map(|(path, description)| definition("uri", path, description)).collect()
}

/// The resources as `resources/templates/list` shows them.
pub(crate) fn template_definitions() -> Vec<Value> {
    TEMPLATES.iter().map(|(path, description)| definition("uriTemplate", path, description)).collect()
}

fn definition(uri_key: &str, path: &str, description: &str) -> Value {
    let uri = format!("{SCHEME}{path}");
    let name = path.split('/').next();
    json!({uri_key: uri, "name": name, "description": description, "mimeType": "application/json"})
}

/// An unknown id is a wrong argument to a tool, but in a URI it names a resource that does not exist.
fn usage_as_not_found(error: Error) -> Error {
    match error.code {
        Code::Usage => Error { code: Code::NotFound, ..error },
        _ => error,
    }
}

/// Every capability in brief. If that is too long, only the ids are listed, and as many as fit.
async fn capabilities(context: &Context, agent: &Agent) -> Result<Value> {
    ops::workspaces::look(context, "the capabilities").await?;
    let room = Budget::of(Some(agent)).content;
    let directory = ops::capabilities::directory(agent);
    let offered: Vec<_> = directory.offered(&agent.options().toolsets).collect();
    let briefs = offered.iter().map(|capability| descriptions::brief_capability(capability));
    let mut listed = budget::take_fitting(briefs, room);
    if listed.len() < offered.len() {
        let ids = offered.iter().map(|capability| json!({"id": capability.id}));
        listed = budget::take_fitting(ids, room);
    }
    let mut result = json!({"total": offered.len(), "capabilities": listed});
    if listed.len() < offered.len() {
        result["cut"] = "These are the first. echolot_search finds the others.".into();
    }
    Ok(result)
}

/// What the agent may do. Where nobody can be asked, an action that needs approval shows as refused.
async fn policies(context: &Context, agent: &Agent) -> Result<Value> {
    let policies = ops::oversight::policies(context).await?;
    let mut actions = Map::new();
    for (action, verdict) in &policies.verdicts {
        let in_effect = if *verdict == Verdict::Ask && !policies.can_ask { Verdict::Refuse } else { *verdict };
        actions.insert(action.to_string(), in_effect.name().into());
    }
    let allowed_hosts: Vec<_> = policies.rules.allowed_hosts.iter().map(|host| &host.text).collect();
    Ok(json!({
        "policy": agent.options().policy,
        "mode": descriptions::host_mode(policies.can_ask),
        "environment": agent.options().environment,
        "actions": actions,
        "known_hosts": policies.known_hosts,
        "allowed_hosts": allowed_hosts,
        "protected_environments": policies.protected_environments,
        "max_requests": policies.rules.max_requests,
        "max_requests_per_minute": policies.rules.max_requests_per_minute,
        "requests_sent": policies.requests_sent,
    }))
}
