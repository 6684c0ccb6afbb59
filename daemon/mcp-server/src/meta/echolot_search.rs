use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Duration;

use super::{brief, whole};
use crate::budget;
use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str =
    "Finds capabilities (tools, requests, flows, plugins' tools) by what they do, best first.";

const WITH_SCHEMA: usize = 3;
/// For so long after it connected, an agent's search waits for plugins that have never been listed.
const PLUGINS_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A few words.
    query: String,
    /// Default 8.
    limit: Option<usize>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let agent = context.agent()?;
    ops::workspaces::look(&context.call, "the capabilities").await?;
    ops::plugins::wait_for_plugins(agent, None, PLUGINS_PATIENCE.saturating_sub(agent.connected.elapsed())).await;
    let catalogue = ops::capabilities::catalogue(agent);
    let found = catalogue.search(&arguments.query, &agent.options().toolsets);
    let result = |(rank, capability): (usize, &&_)| {
        let mut result = brief(capability);
        let schema = (rank < WITH_SCHEMA).then(|| whole(capability)["inputSchema"].take());
        if let Some(schema) = schema.filter(|schema| budget::length(schema) < budget::CONTENT / WITH_SCHEMA) {
            result["inputSchema"] = schema;
        }
        result
    };
    let best = found.iter().take(arguments.limit.unwrap_or(8).clamp(1, 100)).enumerate().map(result);
    let hint = match found.is_empty() {
        true => "Try other words, or invoke list_requests: a saved request that is no tool is not searched here.",
        false => "Call one with echolot_invoke. echolot_describe gives any one's schema.",
    };
    Ok(json!({"results": budget::take_fitting(best, budget::CONTENT), "total": found.len(), "hint": hint}))
}
