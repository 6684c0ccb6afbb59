//! Reads plugins' tools in the background, so that no list of tools waits long for a server.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use echolot_pipeline::{
    ConnectParams, ConnectionLease, Plugin, PluginStatus, failure_of, follow_plugin, refuse_itself,
};
use echolot_policy::{ApprovedConcerns, SendStage};
use echolot_proto::inspect::call::Subject;
use echolot_proto::policy::Action;
use echolot_proto::{Code, Error, Result};
use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use tracing::Instrument;

use crate::agent::Agent;

/// The pauses between tries while a person has to act. They are short, since a review or a sign-in is noticed only by
/// trying.
const PAUSES_FOR_PERSON: RangeInclusive<Duration> = Duration::from_millis(100)..=Duration::from_secs(3);

/// The pauses between tries while the server fails.
const PAUSES_FOR_SERVER: RangeInclusive<Duration> = Duration::from_secs(5)..=Duration::from_secs(600);

/// How long to wait after a change, since an editor saves in several steps.
const SETTLE_TIME: Duration = Duration::from_millis(20);

/// For how long after an agent has connected its lists wait for plugins that have never been listed.
const FIRST_LIST_TIMEOUT: Duration = Duration::from_secs(5);

/// Lists each plugin's tools, and again whenever its settings change. It never returns.
pub async fn keep_plugins_listed(agent: &Arc<Agent>) {
    let mut changes = agent.session.open.servers.offer_changes.subscribe();
    let mut listings = FuturesUnordered::new();
    // The settings that each plugin has been, or is being, listed with.
    let mut settings_by_slug = HashMap::new();
    loop {
        for plugin in plugins_now(agent) {
            let previous = settings_by_slug.insert(plugin.server.slug.clone(), plugin.settings_digest());
            if previous != Some(plugin.settings_digest()) {
                listings.push(list_until_done(agent, plugin));
            }
        }
        tokio::select! {
            _ = changes.changed() => tokio::time::sleep(SETTLE_TIME).await,
            Some(unlisted) = listings.next() => {
                // A plugin that comes back with these settings is to be listed after all.
                if let Some(plugin) = unlisted
                    && settings_by_slug.get(&plugin.server.slug) == Some(&plugin.settings_digest())
                {
                    settings_by_slug.remove(&plugin.server.slug);
                }
            }
        }
    }
}

/// Waits a while for the plugins that have never been listed, or for those that `tool` could be a tool of.
pub async fn wait_for_plugins(agent: &Arc<Agent>, tool: Option<&str>, timeout: Duration) {
    let mut plugins = plugins_now(agent);
    plugins.retain(|plugin| match tool {
        Some(tool) => could_be_tool_of(tool, plugin) && !plugin.is_listed(&plugin.tool_cache()),
        None => !plugin.is_listed(&plugin.tool_cache()) && plugin.obstacle().is_none(),
    });
    let listings = join_all(plugins.into_iter().map(|plugin| list_in_task(agent.clone(), plugin)));
    let _ = tokio::time::timeout(timeout, listings).await;
}

/// Gives the plugins that have never been listed a few seconds, since some clients read a list only once.
pub async fn wait_for_first_lists(agent: &Arc<Agent>) {
    if let Some(time_left) = FIRST_LIST_TIMEOUT.checked_sub(agent.connected.elapsed()) {
        wait_for_plugins(agent, None, time_left).await;
    }
}

/// Says for each plugin whether its tools are listed, and if not, why.
pub fn plugin_statuses(agent: &Agent) -> Vec<PluginStatus> {
    plugins_now(agent).iter().map(Plugin::status).collect()
}

pub(super) fn plugins_now(agent: &Agent) -> Vec<Plugin> {
    Plugin::all(&agent.session.open.servers, &agent.workspace_now())
}

/// Says whether a tool's name or id starts with the plugin's slug.
fn could_be_tool_of(tool: &str, plugin: &Plugin) -> bool {
    let normalise = |text: &str| text.replace(['-', '.', ' '], "_");
    normalise(tool).starts_with(&normalise(&format!("{}_", plugin.server.slug)))
}

/// Tries to list a plugin until that works. Gives the plugin back if it was removed or changed before that.
async fn list_until_done(agent: &Arc<Agent>, plugin: Plugin) -> Option<Plugin> {
    let mut pause = Duration::ZERO;
    loop {
        let current = Plugin::named(&agent.session.open.servers, &agent.workspace_now(), &plugin.server.slug);
        if !current.is_ok_and(|current| current.settings_digest() == plugin.settings_digest()) {
            return Some(plugin);
        }
        let Err(error) = list_in_task(agent.clone(), plugin.clone()).await else { return None };
        let pauses = match error.code {
            Code::Unreviewed | Code::Refused | Code::Unresolved | Code::AgentsOff => PAUSES_FOR_PERSON,
            _ => PAUSES_FOR_SERVER,
        };
        pause = (pause * 2).clamp(*pauses.start(), *pauses.end());
        tokio::time::sleep(pause).await;
    }
}

/// Lists a plugin in a task of its own, which goes on when whoever waits for it gives up.
async fn list_in_task(agent: Arc<Agent>, plugin: Plugin) -> Result<()> {
    tokio::spawn(list_unless_fresh(agent, plugin).in_current_span()).await.map_err(Error::internal)?
}

/// Lists a plugin, unless another task has just done so, or has just failed to while this one waited for it.
async fn list_unless_fresh(agent: Arc<Agent>, plugin: Plugin) -> Result<()> {
    let lock = plugin.listing_lock();
    let has_to_wait = lock.try_lock().is_err();
    let _turn = lock.lock().await;
    if plugin.is_fresh() {
        return Ok(());
    }
    if has_to_wait && let Some(obstacle) = plugin.obstacle() {
        return Err(Error::new(Code::Unresolved, obstacle));
    }
    let listed = list(&agent, &plugin).await;
    plugin.note_obstacle(listed.as_ref().err());
    listed
}

async fn list(agent: &Agent, plugin: &Plugin) -> Result<()> {
    let held = Box::pin(connect_unasked(agent, plugin)).await?;
    let connection = held.connection()?;
    let listing = connection.read_tools().await;
    plugin.update_tools(&connection.greeting, &listing);
    if let Some(failure) = failure_of(&connection.greeting, &listing) {
        held.retire();
        return Err(failure.clone().into());
    }
    Ok(())
}

/// Connects to a plugin if that needs no approval. It asks nobody, since no model has asked for this.
pub(super) async fn connect_unasked(agent: &Agent, plugin: &Plugin) -> Result<ConnectionLease> {
    agent.wait_for_roots().await;
    let context = agent.call(&[Action::SafeSend], agent.connection.gone.child_token());
    let scope = &context.sending_scope(None, &[])?;
    let pipeline = &context.pipeline(scope);
    let draft = &plugin.draft(Subject::Method("tools/list".to_owned()));
    refuse_itself(&scope.workspace, &plugin.server)?;
    let request = &draft.prepare(scope)?;
    if context.actor.needs_approval(scope, draft, request) != Some(false) {
        let message = "Its tools are not listed, since connecting to it needs more than this agent may do unasked.";
        let hint = "That is so in a protected environment, under the policy `readonly`, \
                    and for a host that waits for `echolot trust`.";
        return Err(Error::new(Code::Refused, message).hint(hint));
    }
    let stage = SendStage::McpStep(ApprovedConcerns::default());
    let permit = context.actor.permit_send(scope, draft, request, stage).await?;
    let held = ConnectParams { pipeline, permit: &permit, scope, draft, request }.connect(None).await?;
    follow_plugin(pipeline, scope, draft, &held)?;
    Ok(held)
}
