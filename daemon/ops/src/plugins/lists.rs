//! The plugins' resources, resource templates and prompts, under the names by which one agent knows them.
//!
//! Unlike tools, these are read anew for each list, since they often depend on the project and on earlier calls.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use echolot_mcp_client::ListKind;
use echolot_pipeline::{ListEditions, Plugin, mask_definitions};
use echolot_proto::lock;
use futures_util::future::join_all;
use serde_json::Value;
use tokio::sync::{oneshot, watch};
use tracing::Instrument;

use super::listing::{connect_unasked, plugins_now, wait_for_first_lists};
use crate::agent::Agent;

/// How long a list waits for one plugin. What comes later is announced as a change.
const LIST_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ITEMS: usize = 10_000;
/// What stands before a plugin's slug and its URI, where that URI is taken already.
const QUALIFIED: &str = "echolot://plugin/";

/// A resource, a template or a prompt, as its plugin knows it.
#[derive(Clone)]
pub struct PluginItem {
    pub server: String,
    /// Its URI, its template or its name.
    pub key: String,
}

/// Reads one list of every plugin, and returns the masked definitions of all items.
pub async fn plugin_items(agent: &Arc<Agent>, kind: ListKind) -> Vec<Value> {
    wait_for_first_lists(agent).await;
    read_lists(agent, kind).await;
    let mut definitions: Vec<_> = known_items(agent, kind).into_iter().map(|(_, definition)| definition).collect();
    mask_definitions(&mut definitions, &agent.redactor());
    definitions
}

/// Returns a channel that counts the changes to these lists.
pub fn list_editions(agent: &Agent) -> watch::Receiver<ListEditions> {
    agent.session.open.servers.list_editions.subscribe()
}

/// Whether the plugin suggests values for arguments.
pub fn completes(agent: &Agent, server: &str) -> bool {
    plugins_now(agent).iter().any(|plugin| plugin.server.slug == server && plugin.declares("completions"))
}

/// Finds the prompt that the agent knows by `name`.
pub async fn find_prompt(agent: &Arc<Agent>, name: &str) -> Option<PluginItem> {
    if let Some(item) = find_listed(agent, ListKind::Prompts, name) {
        return Some(item);
    }
    wait_for_first_lists(agent).await;
    read_lists(agent, ListKind::Prompts).await;
    find_listed(agent, ListKind::Prompts, name)
}

/// Returns the plugins that may have the resource or the template `uri`, the likeliest first.
pub async fn find_resource(agent: &Arc<Agent>, uri: &str) -> Vec<PluginItem> {
    if let Some((server, key)) = uri.strip_prefix(QUALIFIED).and_then(|rest| rest.split_once('/')) {
        return vec![PluginItem { server: server.to_owned(), key: key.to_owned() }];
    }
    if uri.starts_with("echolot://") {
        return Vec::new();
    }
    wait_for_first_lists(agent).await;
    let mut servers: Vec<_> =
        offering(agent, ListKind::Resources).into_iter().map(|plugin| plugin.server.slug).collect();
    if servers.len() > 1 && owner_of(agent, uri).is_none() {
        tokio::join!(read_lists(agent, ListKind::Resources), read_lists(agent, ListKind::ResourceTemplates));
    }
    match owner_of(agent, uri) {
        Some(owner) => servers = vec![owner],
        None => {
            // A tool's result may link to a resource that is in no list.
            let used = agent.session.memory.plugins.slugs();
            servers.sort_by_key(|server| !used.contains(server));
        }
    }
    servers.into_iter().map(|server| PluginItem { server, key: uri.to_owned() }).collect()
}

/// The plugin that lists `uri`, or else the one with the template whose fixed start is the longest that fits.
fn owner_of(agent: &Agent, uri: &str) -> Option<String> {
    if let Some(item) = find_listed(agent, ListKind::Resources, uri) {
        return Some(item.server);
    }
    let fixed_start = |item: &PluginItem| item.key.split('{').next().unwrap_or_default().to_owned();
    let templates = known_items(agent, ListKind::ResourceTemplates).into_iter().map(|(item, _)| item);
    let fitting = templates.filter(|item| uri.starts_with(&fixed_start(item)));
    // Of equal ones the first wins, since the others are listed under qualified URIs.
    fitting.rev().max_by_key(|item| fixed_start(item).len()).map(|item| item.server)
}

fn find_listed(agent: &Agent, kind: ListKind, wanted: &str) -> Option<PluginItem> {
    known_items(agent, kind).into_iter().find(|(_, definition)| definition[kind.key()] == wanted).map(|(item, _)| item)
}

/// Each item that was last read, with its definition for the agent. A prompt's name starts with its plugin's. A URI
/// stays as it is where it can, since results link to it.
fn known_items(agent: &Agent, kind: ListKind) -> Vec<(PluginItem, Value)> {
    let plugins = offering(agent, kind);
    let hidden = agent.connection.hidden_tools();
    let lists = lock(&agent.plugin_lists);
    let mut taken = HashSet::new();
    let mut items = Vec::new();
    for server in plugins.into_iter().map(|plugin| plugin.server.slug) {
        for definition in lists.get(&(server.clone(), kind)).into_iter().flatten() {
            let Some(key) = definition[kind.key()].as_str() else { continue };
            if hidden.contains(&format!("{server}.{key}")) {
                continue;
            }
            let mut definition = definition.clone();
            if kind == ListKind::Prompts {
                definition["name"] = format!("{server}_{key}").into();
            } else if key.starts_with("echolot://") || !taken.insert(key) {
                definition[kind.key()] = format!("{QUALIFIED}{server}/{key}").into();
            }
            items.push((PluginItem { server: server.clone(), key: key.to_owned() }, definition));
        }
    }
    items
}

fn offering(agent: &Agent, kind: ListKind) -> Vec<Plugin> {
    let mut plugins = plugins_now(agent);
    plugins.retain(|plugin| plugin.declares(kind.capability()));
    plugins
}

/// Reads one list of each plugin in a task of its own, and waits a while for all of them.
async fn read_lists(agent: &Arc<Agent>, kind: ListKind) {
    let mut readings = Vec::new();
    for plugin in offering(agent, kind) {
        let agent = agent.clone();
        let (done, reading) = oneshot::channel();
        readings.push(reading);
        let read = async move {
            let has_changed = read_list(&agent, &plugin, kind).await;
            if done.send(()).is_err() && has_changed {
                agent.session.open.servers.note_list_change(kind);
            }
        };
        tokio::spawn(read.in_current_span());
    }
    let _ = tokio::time::timeout(LIST_TIMEOUT, join_all(readings)).await;
}

/// Says whether the list differs from what was known. A plugin that fails has no items.
async fn read_list(agent: &Agent, plugin: &Plugin, kind: ListKind) -> bool {
    let mut items = Vec::new();
    if let Ok(held) = Box::pin(connect_unasked(agent, plugin)).await
        && let Ok(connection) = held.connection()
    {
        items = connection.list(kind).await.items;
        items.truncate(MAX_ITEMS);
    }
    let before = lock(&agent.plugin_lists).insert((plugin.server.slug.clone(), kind), items.clone());
    before.unwrap_or_default() != items
}
