//! Passes the plugins' resources, prompts and completions through to the agent's client.

use std::sync::Arc;

use echolot_mcp_client::{DecliningHandler, ListKind};
use echolot_ops::plugins::{PluginError, PluginItem, find_prompt, find_resource};
use echolot_ops::{self as ops, Agent};
use echolot_proto::Result;
use echolot_proto::inspect::call::Subject;
use echolot_proto::policy::Action;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;

/// A plugin's masked result or its error, unless the call did not get that far.
pub(super) type PluginOutcome = Result<Result<Value, PluginError>>;

/// The definitions in one of the plugins' lists. One that is no `Definition` would spoil the list, and is left out.
pub(super) async fn list<Definition: DeserializeOwned>(agent: &Arc<Agent>, kind: ListKind) -> Vec<Value> {
    let mut definitions = ops::plugins::plugin_items(agent, kind).await;
    definitions.retain(|definition| echolot_proto::wire::typed::<Definition>(definition).is_ok());
    definitions
}

/// Reads a resource from the first plugin that has it. With `None`, no plugin can have it.
pub(super) async fn read_resource(agent: &Arc<Agent>, uri: &str, cancel: &CancellationToken) -> Option<PluginOutcome> {
    let mut first_failure = None;
    for PluginItem { server, key } in find_resource(agent, uri).await {
        match call(agent, &server, Subject::Resource(key.clone()), &Map::new(), cancel).await {
            Ok(Ok(mut result)) => {
                let contents = result.get_mut("contents").and_then(Value::as_array_mut).into_iter().flatten();
                for content in contents.filter(|content| content["uri"] == key) {
                    content["uri"] = uri.into();
                }
                return Some(Ok(Ok(result)));
            }
            failure => first_failure = first_failure.or(Some(failure)),
        }
    }
    first_failure
}

pub(super) async fn get_prompt(
    agent: &Arc<Agent>,
    name: &str,
    arguments: &Map<String, Value>,
    cancel: &CancellationToken,
) -> Option<PluginOutcome> {
    let PluginItem { server, key } = find_prompt(agent, name).await?;
    Some(call(agent, &server, Subject::Prompt(key), arguments, cancel).await)
}

/// Asks the plugin that has the prompt or the template in `params`. Where none can answer, there is nothing to suggest.
pub(super) async fn complete(agent: &Arc<Agent>, mut params: Value, cancel: &CancellationToken) -> PluginOutcome {
    let reference = &params["ref"];
    let (member, item) = match (reference["name"].as_str(), reference["uri"].as_str()) {
        (Some(name), _) => ("name", find_prompt(agent, name).await),
        (_, uri) => ("uri", find_resource(agent, uri.unwrap_or_default()).await.into_iter().next()),
    };
    let Some(item) = item.filter(|item| ops::plugins::completes(agent, &item.server)) else {
        return Ok(Ok(json!({"completion": {"values": []}})));
    };
    params["ref"][member] = item.key.into();
    let mut arguments = params.as_object().cloned().unwrap_or_default();
    arguments.retain(|key, value| key != "_meta" && !value.is_null());
    call(agent, &item.server, Subject::Method("completion/complete".to_owned()), &arguments, cancel).await
}

/// Calls a plugin through the gate, and logs that under the call's method.
async fn call(
    agent: &Agent,
    server: &str,
    subject: Subject,
    arguments: &Map<String, Value>,
    cancel: &CancellationToken,
) -> PluginOutcome {
    let context = agent.call(&[Action::SafeSend], cancel.clone());
    let method = subject.method().to_owned();
    let calling = Box::pin(ops::plugins::call_plugin(&context, agent, server, subject, arguments, &DecliningHandler));
    Ok(context.recorded(&method, calling).await?.result)
}
