//! The resource that tells an agent what it may do.

use echolot_engine::Call;
use echolot_proto::Result;
use echolot_proto::policy::Verdict;
use serde_json::{Map, Value, json};

pub(crate) const URI: &str = "echolot://policies";

pub(crate) fn definition() -> Value {
    json!({
        "uri": URI,
        "name": "policies",
        "description": "What this connection may do: the verdict for each kind of action, the known hosts and the limits.",
        "mimeType": "application/json",
    })
}

pub(crate) async fn read(call: &Call) -> Result<Value> {
    let policies = call.policies().await?;
    let in_effect =
        |verdict: Verdict| if verdict == Verdict::Ask && !policies.can_ask { Verdict::Refuse } else { verdict };
    let actions =
        policies.verdicts.iter().map(|(action, verdict)| (action.to_string(), in_effect(*verdict).name().into()));
    Ok(json!({
        "policy": call.agent.options.policy,
        "mode": if policies.can_ask { "daemon" } else { "headless" },
        "environment": call.agent.options.environment,
        "actions": actions.collect::<Map<_, _>>(),
        "known_hosts": policies.known_hosts,
        "allowed_hosts": policies.rules.allowed_hosts.iter().map(|host| &host.text).collect::<Vec<_>>(),
        "protected_environments": policies.protected_environments,
        "max_requests": policies.rules.max_requests,
        "max_requests_per_minute": policies.rules.max_requests_per_minute,
        "requests_sent": policies.requests_sent,
    }))
}
