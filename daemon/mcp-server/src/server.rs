//! The life of one agent's connection: serving it, handing it over to another host, and closing it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use echolot_ops::{self as ops, Agent};
use echolot_proto::serve::Notice;
use futures_util::Stream;
use tokio::sync::mpsc;

use crate::handler::AgentHandler;
use crate::transport::{self, IncomingLine, ShimOutlet};

/// How long a host that leaves waits for room to tell the shim so.
const LEAVING_NOTICE_TIMEOUT: Duration = Duration::from_secs(1);

/// The MCP server of one agent's connection, in any transport and era. Clones share the connection.
#[derive(Clone)]
pub struct AgentServer {
    handler: AgentHandler,
    is_handing_over: Arc<AtomicBool>,
}

impl AgentServer {
    /// Makes the server for `agent`. Its tasks log under the `tracing` span that is current now.
    pub fn new(agent: Arc<Agent>) -> Self {
        Self { handler: AgentHandler::new(agent), is_handing_over: Arc::default() }
    }

    /// Serves the shim's lines until they end, and gives calls under way a few seconds to answer after that.
    pub async fn serve(&self, incoming: impl Stream<Item = IncomingLine>, outgoing: mpsc::Sender<String>) {
        let outlet = ShimOutlet::new(self.handler.agent.clone(), outgoing);
        tokio::select! {
            biased;
            () = outlet.forward_snapshot_changes() => {}
            () = self.serve_transport(incoming, &outlet) => {}
            () = ops::capabilities::keep_catalogue_current(&self.handler.agent) => {}
        }
    }

    async fn serve_transport(&self, incoming: impl Stream<Item = IncomingLine>, outlet: &ShimOutlet) {
        match self.handler.agent.options().listener {
            None => transport::serve_lines(&self.handler, incoming, outlet).await,
            Some(address) => transport::serve_http(&self.handler, address.port(), incoming, outlet).await,
        }
        // The shim does not wait for a call that has answered "pending", and the next host needs its result.
        if self.is_handing_over.load(Ordering::SeqCst) {
            self.handler.tasks.wait_for_all().await;
            outlet.wait_for_room().await;
        }
    }

    /// Tells the shim why this host leaves, and withdraws the agent's questions. Calls under way may run to their end.
    pub async fn hand_over(&self, reason: String, outgoing: &mpsc::Sender<String>) {
        self.is_handing_over.store(true, Ordering::SeqCst);
        // The notice goes out before the questions' calls fail, so that the agent's reaction reaches the next host.
        let notice = Notice::Leaving(reason).into_line();
        let _ = tokio::time::timeout(LEAVING_NOTICE_TIMEOUT, outgoing.send(notice)).await;
        self.handler.agent.disconnect();
    }

    /// Ends the connection: withdraws its questions, cancels its calls and waits until they are recorded.
    pub async fn close(&self) {
        self.handler.agent.disconnect();
        self.handler.tasks.cancel_all().await;
        self.handler.plugin_questions.clear();
    }
}
