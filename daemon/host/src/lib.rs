//! Echolot's host: the daemon, or the same code inside a headless command.
//!
//! It offers two things: [`run_daemon`], and [`serve_connection`] for a process without one.

mod agent;
mod config;
mod connection;
mod daemon;
mod dispatch;
mod heap;
mod lines;
mod log;
mod methods;
mod notifications;
mod page;
mod tidy;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use echolot_engine::Engine;
use echolot_engine::query::{jq, transform};
use echolot_proto::Home;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use config::ConfigFile;
pub use daemon::run_daemon;

struct Host {
    engine: Arc<Engine>,
    /// `None` when headless.
    config: Option<Arc<ConfigFile>>,
    /// Nothing new is begun, and what is under way may end.
    stopping: CancellationToken,
    /// Cancels what is left.
    stop: CancellationToken,
    tidy: tidy::Tidy,
    /// What the daemon waits for before it stops.
    connections: TaskTracker,
    page: page::Page,
}

impl Host {
    fn new(engine: Arc<Engine>, config: Option<Arc<ConfigFile>>) -> Arc<Self> {
        let (stopping, stop, tidy, connections, page) = Default::default();
        Arc::new(Self { engine, config, stopping, stop, tidy, connections, page })
    }
}

/// Serves one connection headless, with nobody to ask. `program` is the running binary.
pub async fn serve_connection(home: Home, program: PathBuf, stream: impl AsyncRead + AsyncWrite + Send + 'static) {
    connection::serve(Host::new(Engine::headless(home, program, &echolot_mcp_server::Tools), None), stream).await;
}

/// A send with a sign-in has deep futures, which in a debug build come close to the usual 2 MB of stack.
///
/// With one caller, a second worker only costs wake-ups. Long work leaves the workers either way.
pub fn runtime(has_many_callers: bool) -> std::io::Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    if has_many_callers {
        heap::limit_arenas();
    } else {
        builder.worker_threads(1);
    }
    builder.enable_all().thread_stack_size(8 << 20).build()
}

/// The host starts its own binary again for work that needs a process of its own, so each `main` calls this first.
pub fn run_as_worker() -> Option<ExitCode> {
    match std::env::args_os().nth(1)?.to_str()? {
        jq::WORKER_ARGUMENT => Some(jq::work()),
        transform::WORKER_ARGUMENT => Some(transform::work()),
        _ => None,
    }
}
