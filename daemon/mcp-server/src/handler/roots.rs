//! Asks a session client for its roots, the first of which is the agent's project.
//!
//! No call waits for the answer. A stateless client is not asked, since only holding up one of its calls could do that.

use std::sync::{Arc, Mutex};

use echolot_ops::Agent;
use echolot_proto::lock;
use rmcp::model::{CustomRequest, ServerRequest};
use rmcp::{Peer, RoleServer};
use serde_json::json;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span};

/// The requests for roots that one connection has made.
pub(crate) struct ClientRoots {
    agent: Arc<Agent>,
    connection_span: Span,
    /// Ends the wait for the latest request's answer. It is `None` until the first request.
    latest_request: Mutex<Option<CancellationToken>>,
}

impl ClientRoots {
    pub fn new(agent: Arc<Agent>, connection_span: Span) -> Self {
        Self { agent, connection_span, latest_request: Mutex::default() }
    }

    /// Asks in the background, if the client offers roots. An answer to an earlier request then no longer counts.
    pub fn renew(&self, peer: Peer<RoleServer>) {
        let offers_roots = peer.peer_info().is_some_and(|client| json!(client.capabilities)["roots"].is_object());
        // A client on another machine has no say in this one's folders.
        let may_be_remote = self.agent.options().listener.is_some_and(|address| !address.ip().is_loopback());
        if !offers_roots || may_be_remote {
            return;
        }
        let superseded = CancellationToken::new();
        if let Some(earlier) = lock(&self.latest_request).replace(superseded.clone()) {
            earlier.cancel();
        }
        let agent = self.agent.clone();
        let asking = async move {
            superseded.run_until_cancelled(agent.while_connected(ask_for_roots(&agent, &peer))).await;
        };
        tokio::spawn(asking.instrument(self.connection_span.clone()));
    }

    /// Whether the client was ever asked, so that a response can be due from it.
    pub fn has_asked(&self) -> bool {
        lock(&self.latest_request).is_some()
    }
}

/// Gives the agent its client's roots. An error or a malformed answer leaves the project as it is.
async fn ask_for_roots(agent: &Agent, peer: &Peer<RoleServer>) {
    let request = ServerRequest::CustomRequest(CustomRequest::new("roots/list", Some(json!({}))));
    let Ok(result) = peer.send_request(request).await else { return };
    if let Some(roots) = json!(result)["roots"].as_array() {
        agent.set_roots(roots.iter().filter_map(|root| root["uri"].as_str()));
    }
}
