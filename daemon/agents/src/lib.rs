//! The MCP server that agents talk to. It translates: tools act through an [`echolot_engine::Call`], and everything
//! that goes back passes [`exit`].

mod arguments;
mod budget;
mod calls;
mod exit;
mod handler;
mod http;
mod lines;
mod outlet;
mod policies;
mod prompts;
mod registry;
mod requests;
mod sessions;

use std::sync::Arc;

use echolot_engine::Agent;
use futures_util::Stream;
use tokio::sync::mpsc;

use http::ClientGone;
pub use lines::Line;
use outlet::Outlet;

/// Serves one agent connection, in any transport and era. Clones share it.
#[derive(Clone)]
pub struct Server {
    agent: Arc<Agent>,
    calls: Arc<calls::Calls>,
}

impl Server {
    pub fn new(agent: Arc<Agent>) -> Self {
        Self { agent, calls: Arc::default() }
    }

    /// Serves the shim's lines until they end, and gives calls under way a few seconds to answer after that.
    pub async fn serve(&self, incoming: impl Stream<Item = Line>, outgoing: mpsc::Sender<String>) {
        let outlet = Outlet::new(self.clone(), outgoing);
        let serving = async {
            match self.agent.options.listener {
                None => self.serve_lines(incoming, &outlet).await,
                Some(address) => self.serve_http(address.port(), incoming, &outlet).await,
            }
        };
        tokio::select! {
            biased;
            () = outlet.pass_changes_on() => {}
            () = serving => {}
        }
    }

    /// Withdraws its questions, and asks no more. Calls under way go on.
    pub fn withdraw(&self) {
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
