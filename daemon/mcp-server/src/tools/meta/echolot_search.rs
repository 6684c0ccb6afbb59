//! The tool `echolot_search`, which finds capabilities by what they do.

use std::time::Duration;

use echolot_ops as ops;
use echolot_ops::catalogue::Capability;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::budget;
use crate::calls::ToolContext;
use crate::tools::descriptions;

pub(crate) const DESCRIPTION: &str =
    "Finds capabilities (tools, requests, flows, plugins' tools) by what they do, best first.";

const DEFAULT_LIMIT: usize = 8;
const MAX_LIMIT: usize = 100;
/// How many of the best results come with their schemas, which saves a call of `echolot_describe`.
const RESULTS_WITH_SCHEMA: usize = 3;
/// For so long after it connected, an agent's search waits for plugins that have never been listed.
const PLUGIN_LISTING_TIMEOUT: Duration = Duration::from_secs(5);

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
    ops::workspaces::look(&context.ops, "the capabilities").await?;
    let time_left = PLUGIN_LISTING_TIMEOUT.saturating_sub(agent.connected.elapsed());
    ops::plugins::wait_for_plugins(agent, None, time_left).await;

    let catalogue = ops::capabilities::catalogue(agent);
    let found = catalogue.search(&arguments.query, &agent.options().toolsets);
    let limit = arguments.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
    let best = found.iter().take(limit).enumerate().map(|(rank, capability)| describe_result(rank, capability));
    let results = budget::take_fitting(best, budget::CONTENT_ROOM);
    let hint = if found.is_empty() {
        "Try other words, or invoke list_requests: a saved request that is no tool is not searched here."
    } else {
        "Call one with echolot_invoke. echolot_describe gives any one's schema."
    };
    Ok(json!({"results": results, "total": found.len(), "hint": hint}))
}

/// A capability in brief. One of the best also gets its schema, unless that would take more than its share of the room.
fn describe_result(rank: usize, capability: &Capability) -> Value {
    let mut result = descriptions::brief_capability(capability);
    if rank < RESULTS_WITH_SCHEMA {
        let schema = descriptions::full_capability(capability)["inputSchema"].take();
        if budget::json_length(&schema) < budget::CONTENT_ROOM / RESULTS_WITH_SCHEMA {
            result["inputSchema"] = schema;
        }
    }
    result
}
