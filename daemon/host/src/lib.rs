//! Echolot's host: the daemon, or the same code inside a headless command.
//!
//! It offers two things: [`run_daemon`], and [`serve_connection`] for a process without one.

mod config;
mod connection;
mod daemon;
mod dispatch;
mod lines;
mod listener;
mod methods;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use echolot_engine::Engine;
use echolot_engine::query::jq;
use echolot_proto::Home;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;

pub use daemon::run_daemon;

struct Host {
    engine: Arc<Engine>,
    home: Home,
    /// Ends every connection, and the daemon with them.
    stop: CancellationToken,
}

impl Host {
    fn is_daemon(&self) -> bool {
        self.engine.approvals().is_some()
    }
}

/// Serves one connection headless, with nobody to ask. `program` is the running binary.
pub async fn serve_connection(home: Home, program: PathBuf, stream: impl AsyncRead + AsyncWrite + Send + 'static) {
    let host = Host { engine: Engine::new(home.clone(), program, None), home, stop: CancellationToken::new() };
    connection::serve(Arc::new(host), stream).await;
}

/// The host starts its own binary again for work that needs a process of its own, so each `main` calls this first.
pub fn run_as_worker() -> Option<ExitCode> {
    std::env::args_os().nth(1).is_some_and(|argument| argument == jq::WORKER_ARGUMENT).then(jq::work)
}
