//! The MCP server that agents talk to. It translates: tools act through an [`echolot_ops::Context`], and everything
//! that goes back passes [`exit`].

mod arguments;
mod attendance;
mod budget;
mod callee;
mod calls;
mod content;
mod environments;
mod exit;
mod flow_editing;
mod flows;
mod handler;
mod history;
mod http;
mod inquiries;
mod lines;
mod live;
mod mcp_servers;
mod meta;
mod mocks;
mod outlet;
mod pending;
mod plugins;
mod prompts;
mod registry;
mod requests;
mod resources;
mod sessions;
mod specs;
mod workspace;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use echolot_ops as ops;
use echolot_ops::Agent;
use echolot_proto::serve::Notice;
use futures_util::Stream;
use tokio::sync::mpsc;

pub use callee::Tools;
use http::ClientGone;
pub use lines::Line;
use outlet::Outlet;

const NOTICE_PATIENCE: Duration = Duration::from_secs(1);

/// Serves one agent connection, in any transport and era. Clones share it.
#[derive(Clone)]
pub struct Server {
    agent: Arc<Agent>,
    calls: Arc<calls::Calls>,
    is_handing_over: Arc<AtomicBool>,
    /// The span of the agent's connection. rmcp's tasks do not inherit it, so each call names it as its parent.
    span: tracing::Span,
}

impl Server {
    pub fn new(agent: Arc<Agent>) -> Self {
        Self {
            calls: Arc::new(calls::Calls::of(&agent)),
            agent,
            is_handing_over: Arc::default(),
            span: tracing::Span::current(),
        }
    }

    /// Serves the shim's lines until they end, and gives calls under way a few seconds to answer after that.
    pub async fn serve(&self, incoming: impl Stream<Item = Line>, outgoing: mpsc::Sender<String>) {
        let outlet = Outlet::new(self.clone(), outgoing);
        let serving = async {
            match self.agent.options().listener {
                None => self.serve_lines(incoming, &outlet).await,
                Some(address) => self.serve_http(address.port(), incoming, &outlet).await,
            }
            // The shim does not wait for a call that has answered "pending", and the next host needs its result.
            if self.is_handing_over.load(Ordering::SeqCst) {
                self.calls.ended().await;
                outlet.wait_for_room().await;
            }
        };
        tokio::select! {
            biased;
            () = outlet.pass_changes_on() => {}
            () = serving => {}
            () = ops::capabilities::keep_catalogue_current(&self.agent) => {}
        }
    }

    /// Tells the shim why this host leaves, and withdraws the questions. Calls under way may end.
    pub async fn hand_over(&self, reason: String, outgoing: &mpsc::Sender<String>) {
        self.is_handing_over.store(true, Ordering::SeqCst);
        // Before the questions' calls fail, so that what the agent does about that goes to the next host.
        let _ = tokio::time::timeout(NOTICE_PATIENCE, outgoing.send(Notice::Leaving(reason).into_line())).await;
        self.agent.disconnect();
    }

    /// Ends the connection: withdraws its questions, cancels its calls and waits until they are recorded.
    pub async fn close(&self) {
        self.agent.disconnect();
        self.calls.cancel_all().await;
    }

    fn exit(&self) -> exit::Exit {
        exit::Exit::new(self.agent.redactor())
    }
}
