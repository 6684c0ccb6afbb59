//! Asks a session client for its roots, the first of which is the agent's project.
//!
//! Only a plugin waits for the answer. A stateless client is not asked, since only holding up one of its calls could do
//! that.

use std::sync::{Arc, Mutex};

use echolot_ops::Agent;
use echolot_proto::lock;
use rmcp::model::{CustomRequest, ServerRequest};
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};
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

    /// Notes whether a client that begins a session with these capabilities is going to be asked.
    pub fn expect(&self, capabilities: &Value) {
        self.agent.expect_roots(self.takes_roots_of(capabilities));
    }

    /// Gives a stateless client that has roots the agent's folder as its one.
    pub fn assume(&self, capabilities: &Value) {
        if self.takes_roots_of(capabilities) {
            self.agent.assume_root();
        }
        self.agent.expect_roots(false);
    }

    fn takes_roots_of(&self, capabilities: &Value) -> bool {
        // A client on another machine has no say in this one's folders.
        let may_be_remote = self.agent.options().listener.is_some_and(|address| !address.ip().is_loopback());
        capabilities["roots"].is_object() && !may_be_remote
    }

    /// Asks in the background, if the client offers roots. An answer to an earlier request then no longer counts.
    pub fn renew(&self, peer: Peer<RoleServer>) {
        if !peer.peer_info().is_some_and(|client| self.takes_roots_of(&json!(client.capabilities))) {
            return;
        }
        self.agent.expect_roots(true);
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
    let result = json!(peer.send_request(request).await.ok());
    match result["roots"].as_array() {
        Some(roots) => agent.set_roots(roots),
        None => agent.expect_roots(false),
    }
}
