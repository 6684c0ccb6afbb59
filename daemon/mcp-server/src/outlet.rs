//! The way to the shim: answers, and before each of them what the shim has to keep.

use std::io;
use std::sync::Arc;

use echolot_proto::serve::Notice;
use tokio::sync::{Mutex, mpsc};

use crate::Server;

#[derive(Clone)]
pub(crate) struct Outlet {
    pub server: Server,
    /// Locked, so that no answer overtakes a change that is on its way.
    outgoing: Arc<Mutex<mpsc::Sender<String>>>,
}

impl Outlet {
    pub fn new(server: Server, outgoing: mpsc::Sender<String>) -> Self {
        Self { server, outgoing: Arc::new(Mutex::new(outgoing)) }
    }

    /// `lines` ends with a newline, or is empty.
    pub async fn write(&self, mut lines: String) -> io::Result<()> {
        let outgoing = self.outgoing.lock().await;
        let room = outgoing.reserve().await.map_err(|_| io::ErrorKind::BrokenPipe)?;
        let changes = self.server.agent.snapshot().take();
        if !changes.is_empty() {
            lines.insert_str(0, &Notice::Keep(changes).into_line());
        }
        if !lines.is_empty() {
            room.send(lines);
        }
        Ok(())
    }

    /// Waits while the shim is behind, so that a client that does not read cannot pile up calls.
    pub async fn wait_for_room(&self) {
        let _ = self.write(String::new()).await;
    }

    /// Never returns.
    pub async fn pass_changes_on(&self) {
        loop {
            self.server.agent.snapshot().changed().await;
            let _ = self.write(String::new()).await;
        }
    }

    /// For `--verbose`. `arrow` says which way the message went.
    pub async fn log(&self, arrow: char, message: &[u8]) {
        if self.server.agent.options().verbose {
            let message = self.server.exit().text(String::from_utf8_lossy(message).trim());
            let _ = self.write(Notice::Log(format!("{arrow} {message}")).into_line()).await;
        }
    }
}
