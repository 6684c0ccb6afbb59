//! Reads plugins' tools in the background, so that no list of tools waits for a server.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use echolot_proto::inspect::call::Subject;
use echolot_proto::policy::Action;
use echolot_proto::{Code, Error, Result};
use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use tokio::time::Instant;

use super::{Plugin, PluginStatus, itself, refuse_itself};
use crate::gate::{Approved, Sender};
use crate::scope::Scope;
use crate::send::Draft;
use crate::send::mcp::{Approach, Lease, Sharing};
use crate::{Agent, Call, Engine};

/// The first and the longest pause before another try. A review or a sign-in is noticed only by trying.
const WAITING_FOR_PERSON: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(3));
const FAILING: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(600));

impl Agent {
    /// Never returns.
    pub(crate) async fn keep_plugins_listed(self: &Arc<Self>) {
        let (mut changes, mut trying) = (self.open.offers.changes(), FuturesUnordered::new());
        // The settings that each plugin has been, or is being, listed with.
        let mut begun = HashMap::new();
        loop {
            for plugin in Plugin::all(&self.engine, &self.files_now()) {
                if begun.insert(plugin.server.slug.clone(), plugin.settings()) != Some(plugin.settings()) {
                    trying.push(self.list_until_done(plugin));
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
    async fn list_until_done(self: &Arc<Self>, plugin: Plugin) -> Option<(String, String)> {
        let mut pause = Duration::ZERO;
        loop {
            let now = Plugin::named(&self.engine, &self.files_now(), &plugin.server.slug);
            if !now.is_ok_and(|now| now.settings() == plugin.settings()) {
                return Some((plugin.server.slug.clone(), plugin.settings()));
            }
            let error = self.clone().list_apart(plugin.clone()).await.err()?;
            let (first, longest) = match error.code {
                Code::Unreviewed | Code::Refused | Code::Unresolved | Code::AgentsOff => WAITING_FOR_PERSON,
                _ => FAILING,
            };
            pause = (pause * 2).clamp(first, longest);
            tokio::time::sleep(pause).await;
        }
    }

    /// As a task of its own, which goes on when whoever waits for it gives up.
    async fn list_apart(self: Arc<Self>, plugin: Plugin) -> Result<()> {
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
            let listed = Box::pin(self.call(&[Action::SafeSend], self.gone.child_token()).list(&plugin)).await;
            plugin.note_obstacle(listed.as_ref().err());
            listed
        };
        tokio::spawn(listing).await.map_err(Error::internal)?
    }

    /// Waits a while for the plugins that have never been listed, or for those that `name` could be a tool of.
    pub async fn wait_for_plugins(self: &Arc<Self>, name: Option<&str>, patience: Duration) {
        let fold = |text: &str| text.replace(['-', '.', ' '], "_");
        let is_meant =
            |it: &Plugin| name.is_none_or(|name| fold(name).starts_with(&fold(&format!("{}_", it.server.slug))));
        let mut plugins = Plugin::all(&self.engine, &self.files_now());
        plugins.retain(|it| is_meant(it) && !it.is_listed(&it.shelf()) && (name.is_some() || it.obstacle().is_none()));
        let listings = join_all(plugins.into_iter().map(|plugin| self.clone().list_apart(plugin)));
        let _ = tokio::time::timeout_at(Instant::now() + patience, listings).await;
    }

    pub fn plugins(&self) -> Vec<PluginStatus> {
        Plugin::all(&self.engine, &self.files_now()).iter().map(Plugin::status).collect()
    }
}

impl Call {
    /// It asks nobody, since no agent has asked for it.
    async fn list(&self, plugin: &Plugin) -> Result<()> {
        let (engine, sender, scope) = (&*self.agent.engine, Sender::Agent(self), &self.sending_scope(None, &[])?);
        let draft = &plugin.draft(Subject::Method("tools/list".to_owned()));
        refuse_itself(&scope.workspace, &plugin.server)?;
        let request = &draft.prepare(scope)?;
        self.agent.adopt_if_reviewed(scope, draft)?;
        if sender.needs_approval(scope, draft, request) != Some(false) {
            return Err(Error::new(Code::Refused, "Its tools are not listed, since connecting to it needs more than this agent may do unasked.")
                .hint("That is so in a protected environment, under the policy `readonly`, and for a host that is new since the agent connected."));
        }
        let permit = sender.permit_step(scope, draft, request, Approved::default()).await?;
        let lease = Approach { engine, permit: &permit, scope, draft, request }.connect(None).await?;
        follow(engine, scope, draft, &lease)?;
        let listing = lease.connection()?.read_tools().await;
        plugin.take(&listing);
        listing.failure.clone().map_or(Ok(()), |failure| Err(failure.into())).inspect_err(|_| lease.retire())
    }
}

/// From here on, and for as long as a plugin's connection lasts, its tools are kept as it announces them.
pub(crate) fn follow(engine: &Engine, scope: &Scope, draft: &Draft, lease: &Lease) -> Result<()> {
    let kept = draft.mcp.as_ref().filter(|mcp| mcp.sharing == Sharing::Keep);
    let Some(plugin) = kept.and_then(|mcp| Plugin::of(engine, scope, &mcp.server)) else { return Ok(()) };
    itself::refuse_by_greeting(&scope.workspace.root, &plugin.server, lease.connection()?)
        .inspect_err(|_| lease.retire())?;
    if let Some(connection) = lease.follower() {
        tokio::spawn(async move { connection.follow_tools(|listing| plugin.take(&listing)).await });
    }
    Ok(())
}
