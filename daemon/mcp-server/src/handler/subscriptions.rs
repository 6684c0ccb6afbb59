//! Tells the agent's client of changes to the plugins' resources and prompts.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use echolot_ops::Agent;
use echolot_ops::plugins::{find_resource, follow_resource, list_editions};
use echolot_proto::{Code, Error, Result, lock};
use rmcp::model::ResourceUpdatedNotificationParam;
use rmcp::service::SubscriptionContext;
use rmcp::{Peer, RoleServer};
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

/// Holds the URIs that a session client has subscribed to, so that the next host goes on with them.
const SNAPSHOT_PART: &str = "subscribed-resources";
pub(super) const MAX_SUBSCRIPTIONS: usize = 1_000;

/// Where a client hears announcements: in its session, or for as long as it listens.
#[derive(Clone, Copy)]
pub(super) enum Listener<'a> {
    Session(&'a Peer<RoleServer>),
    Stateless(&'a SubscriptionContext),
}

/// Announces each change to the lists of resources and prompts. A listener that did not ask for one does not get it.
pub(super) async fn announce_list_changes(agent: &Agent, listener: Listener<'_>) {
    let mut editions = list_editions(agent);
    let mut known = *editions.borrow();
    while editions.changed().await.is_ok() {
        let current = *editions.borrow_and_update();
        if current.resources != known.resources {
            match listener {
                Listener::Session(peer) => drop(peer.notify_resource_list_changed().await),
                Listener::Stateless(context) => drop(context.sink().notify_resource_list_changed().await),
            }
        }
        if current.prompts != known.prompts {
            match listener {
                Listener::Session(peer) => drop(peer.notify_prompt_list_changed().await),
                Listener::Stateless(context) => drop(context.sink().notify_prompt_list_changed().await),
            }
        }
        known = current;
    }
}

/// Announces each update of one resource. This returns only if the subscription cannot be made, and says why.
pub(super) async fn announce_updates(
    agent: &Arc<Agent>,
    uri: &str,
    listener: Listener<'_>,
    on_start: impl FnOnce(),
) -> Error {
    let Some(resource) = find_resource(agent, uri).await.into_iter().next() else {
        return Error::new(Code::NotFound, format!("No plugin has the resource `{uri}`.")).hint("See resources/list.");
    };
    // The agent may know the resource by a longer URI than its plugin does.
    let qualifier = uri.strip_suffix(&resource.key).unwrap_or_default();
    let (sender, mut updates) = mpsc::channel::<String>(16);
    let announcing = async {
        while let Some(updated) = updates.recv().await {
            let updated = agent.redactor().text(&format!("{qualifier}{updated}"));
            match listener {
                Listener::Session(peer) => {
                    drop(peer.notify_resource_updated(ResourceUpdatedNotificationParam::new(updated)).await);
                }
                Listener::Stateless(context) => drop(context.sink().notify_resource_updated(updated).await),
            }
        }
        std::future::pending().await
    };
    tokio::select! {
        error = follow_resource(agent, &resource, &sender, on_start) => error,
        never = announcing => never,
    }
}

/// The subscriptions of a session client, each with the task that serves it.
#[derive(Default)]
pub(crate) struct SessionSubscriptions(Mutex<HashMap<String, AbortOnDropHandle<Option<Error>>>>);

impl SessionSubscriptions {
    pub async fn add(&self, agent: &Arc<Agent>, uri: String, peer: Peer<RoleServer>) -> Result<()> {
        if lock(&self.0).len() >= MAX_SUBSCRIPTIONS {
            let message = format!("A connection has at most {MAX_SUBSCRIPTIONS} subscriptions.");
            return Err(Error::new(Code::Limit, message).hint("End another one first."));
        }
        let (on_start, started) = oneshot::channel();
        let task =
            AbortOnDropHandle::new(tokio::spawn(serve(agent.clone(), uri.clone(), peer, on_start).in_current_span()));
        if started.await.is_err() {
            return task.await.ok().flatten().map_or(Ok(()), Err);
        }
        lock(&self.0).insert(uri, task);
        self.keep_in_snapshot(agent);
        Ok(())
    }

    pub fn remove(&self, agent: &Agent, uri: &str) {
        lock(&self.0).remove(uri);
        self.keep_in_snapshot(agent);
    }

    /// Goes on with the subscriptions that the client has made with an earlier host.
    pub async fn resume(&self, agent: &Arc<Agent>, peer: &Peer<RoleServer>) {
        let uris: Vec<String> = agent.kept(SNAPSHOT_PART).ok().flatten().unwrap_or_default();
        for uri in uris {
            if let Err(error) = self.add(agent, uri, peer.clone()).await {
                tracing::debug!(error = ?error.code, "A subscription has ended with the change of host");
            }
        }
    }

    fn keep_in_snapshot(&self, agent: &Agent) {
        agent.snapshot().keep(SNAPSHOT_PART, || lock(&self.0).keys().cloned().collect::<Vec<_>>());
    }
}

/// Serves one subscription until the agent leaves, and returns the error if it cannot be made.
async fn serve(agent: Arc<Agent>, uri: String, peer: Peer<RoleServer>, on_start: oneshot::Sender<()>) -> Option<Error> {
    let on_start = || {
        let _ = on_start.send(());
    };
    let mut failure = None;
    let announcing = async { failure = Some(announce_updates(&agent, &uri, Listener::Session(&peer), on_start).await) };
    agent.while_connected(announcing).await;
    failure
}
