//! Reads plugins' tools in the background, so that no list of tools waits for a server.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use echolot_pipeline::{ConnectParams, Plugin, PluginStatus, follow_plugin, refuse_itself};
use echolot_policy::{ApprovedConcerns, SendStage};
use echolot_proto::inspect::call::Subject;
use echolot_proto::policy::Action;
use echolot_proto::{Code, Error, Result};
use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use tokio::time::Instant;

use super::call::adopt_plugin;
use crate::agent::Agent;
use crate::context::Context;

/// The first and the longest pause before another try. A review or a sign-in is noticed only by trying.
const WAITING_FOR_PERSON: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(3));

const FAILING: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(600));

/// Never returns.
pub async fn keep_plugins_listed(agent: &Arc<Agent>) {
    let (mut changes, mut trying) = (agent.session.open.servers.offer_changes.subscribe(), FuturesUnordered::new());
    // The settings that each plugin has been, or is being, listed with.
    let mut begun = HashMap::new();
    loop {
        for plugin in Plugin::all(&agent.session.open.servers, &agent.workspace_now()) {
            if begun.insert(plugin.server.slug.clone(), plugin.settings()) != Some(plugin.settings()) {
                trying.push(list_until_done(agent, plugin));
            }
        }
        tokio::select! {
            _ = changes.changed() => tokio::time::sleep(Duration::from_millis(20)).await,
            Some(gone) = trying.next() => {
                begun.retain(|slug, settings| gone.as_ref().is_none_or(|gone| (&gone.0, &gone.1) != (slug, settings)));
            }
        }
    }
}

/// Returns the slug and settings of a plugin that went away first.
async fn list_until_done(agent: &Arc<Agent>, plugin: Plugin) -> Option<(String, String)> {
    let mut pause = Duration::ZERO;
    loop {
        let now = Plugin::named(&agent.session.open.servers, &agent.workspace_now(), &plugin.server.slug);
        if !now.is_ok_and(|now| now.settings() == plugin.settings()) {
            return Some((plugin.server.slug.clone(), plugin.settings()));
        }
        let error = list_apart(agent.clone(), plugin.clone()).await.err()?;
        let (first, longest) = match error.code {
            Code::Unreviewed | Code::Refused | Code::Unresolved | Code::AgentsOff => WAITING_FOR_PERSON,
            _ => FAILING,
        };
        pause = (pause * 2).clamp(first, longest);
        tokio::time::sleep(pause).await;
    }
}

/// As a task of its own, which goes on when whoever waits for it gives up.
async fn list_apart(agent: Arc<Agent>, plugin: Plugin) -> Result<()> {
    let listing = async move {
        let lock = plugin.listing_lock();
        let waited = lock.try_lock().is_err();
        let _turn = lock.lock().await;
        if plugin.is_fresh() {
            return Ok(());
        }
        if let Some(obstacle) = plugin.obstacle().filter(|_| waited) {
            return Err(Error::new(Code::Unresolved, obstacle));
        }
        let listed =
            Box::pin(list(&agent.call(&[Action::SafeSend], agent.connection.gone.child_token()), &plugin)).await;
        plugin.note_obstacle(listed.as_ref().err());
        listed
    };
    tokio::spawn(listing).await.map_err(Error::internal)?
}

/// Waits a while for the plugins that have never been listed, or for those that `name` could be a tool of.
pub async fn wait_for_plugins(agent: &Arc<Agent>, name: Option<&str>, patience: Duration) {
    let fold = |text: &str| text.replace(['-', '.', ' '], "_");
    let is_meant = |it: &Plugin| name.is_none_or(|name| fold(name).starts_with(&fold(&format!("{}_", it.server.slug))));
    let mut plugins = Plugin::all(&agent.session.open.servers, &agent.workspace_now());
    plugins.retain(|it| is_meant(it) && !it.is_listed(&it.shelf()) && (name.is_some() || it.obstacle().is_none()));
    let listings = join_all(plugins.into_iter().map(|plugin| list_apart(agent.clone(), plugin)));
    let _ = tokio::time::timeout_at(Instant::now() + patience, listings).await;
}

pub fn plugin_statuses(agent: &Agent) -> Vec<PluginStatus> {
    Plugin::all(&agent.session.open.servers, &agent.workspace_now()).iter().map(Plugin::status).collect()
}

/// It asks nobody, since no agent has asked for it.
async fn list(context: &Context, plugin: &Plugin) -> Result<()> {
    let scope = &context.sending_scope(None, &[])?;
    let pipeline = &context.pipeline(scope);
    let draft = &plugin.draft(Subject::Method("tools/list".to_owned()));
    refuse_itself(&scope.workspace, &plugin.server)?;
    let request = &draft.prepare(scope)?;
    adopt_plugin(context, scope, draft)?;
    if context.actor.needs_approval(scope, draft, request) != Some(false) {
        return Err(Error::new(Code::Refused, "Its tools are not listed, since connecting to it needs more than this agent may do unasked.")
            .hint("That is so in a protected environment, under the policy `readonly`, and for a host that is new since the agent connected."));
    }
    let permit =
        context.actor.permit_send(scope, draft, request, SendStage::McpStep(ApprovedConcerns::default())).await?;
    let lease = ConnectParams { pipeline, permit: &permit, scope, draft, request }.connect(None).await?;
    follow_plugin(pipeline, scope, draft, &lease)?;
    let listing = lease.connection()?.read_tools().await;
    plugin.take(&listing);
    listing.failure.clone().map_or(Ok(()), |failure| Err(failure.into())).inspect_err(|_| lease.retire())
}
