//! The tool `echolot_search`, which finds capabilities by what they do.

use std::time::Duration;

use echolot_ops::catalogue::DirectoryEntry;
use echolot_ops::{self as ops, Agent};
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
/// A larger schema comes without its descriptions, and if it is still larger as a summary.
const MAX_SCHEMA_BYTES: usize = 1_200;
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

    let directory = ops::capabilities::directory(agent);
    let found = directory.search(&arguments.query, &agent.options().toolsets);
    let limit = arguments.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
    let best = found.iter().take(limit).enumerate().map(|(rank, entry)| describe_result(agent, rank, entry));
    let results = budget::take_fitting(best, context.budget().content);
    let hint = if found.is_empty() {
        "Try other words. echolot_describe gives an overview."
    } else {
        "Call one with echolot_invoke. echolot_describe gives any one's whole schema."
    };
    Ok(json!({"results": results, "total": found.len(), "hint": hint}))
}

/// A capability in brief. One of the best also gets its schema.
fn describe_result(agent: &Agent, rank: usize, entry: &DirectoryEntry) -> Value {
    let mut result = descriptions::brief_capability(entry);
    if rank < RESULTS_WITH_SCHEMA
        && let Ok(capability) = descriptions::definition_of(agent, &entry.id, &entry.source)
    {
        let mut schema = descriptions::full_capability(&capability)["inputSchema"].take();
        if budget::json_length(&schema) > MAX_SCHEMA_BYTES {
            remove_descriptions(&mut schema);
        }
        if budget::json_length(&schema) > MAX_SCHEMA_BYTES {
            result["takes"] = ops::signature::summary_of(&schema).into();
        } else {
            result["inputSchema"] = schema;
        }
    }
    result
}

fn remove_descriptions(schema: &mut Value) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(remove_descriptions),
        Value::Object(keywords) => {
            // A property that is called `description` has an object there.
            keywords.retain(|keyword, value| keyword != "description" || !value.is_string());
            keywords.values_mut().for_each(remove_descriptions);
        }
        _ => {}
    }
}
