//! The MCP server that agents talk to. It translates: tools act through an [`echolot_engine::Call`], and everything
//! that goes back passes [`exit`].

mod arguments;
mod budget;
mod calls;
mod exit;
mod handler;
mod http;
mod lines;
mod policies;
mod prompts;
mod registry;
mod requests;

use std::sync::Arc;

use echolot_engine::Agent;

pub use http::ClientGone;
pub use lines::Line;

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

    /// Ends the connection: withdraws its questions, cancels its calls and waits until they are recorded.
    pub async fn close(&self) {
        self.agent.disconnect();
        self.calls.cancel_all().await;
    }

    /// A message as `--verbose` shows it. `arrow` says which way it went.
    pub fn log_line(&self, arrow: char, message: &[u8]) -> String {
        format!("{arrow} {}", self.exit().text(String::from_utf8_lossy(message).trim()))
    }

    fn exit(&self) -> exit::Exit {
        exit::Exit::new(self.agent.redactor())
    }
}
