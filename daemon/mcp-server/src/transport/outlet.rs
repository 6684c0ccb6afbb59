//! Writes to the shim: answers, and before each of them the changes to the snapshot that the shim has to keep.

use std::io;
use std::sync::Arc;

use echolot_ops::Agent;
use echolot_proto::serve::Notice;
use tokio::sync::{Mutex, mpsc};

use crate::exit::Exit;

/// The way out to one agent's shim. Clones share it.
#[derive(Clone)]
pub(crate) struct ShimOutlet {
    agent: Arc<Agent>,
    /// The lock keeps an answer from overtaking a change to the snapshot that is on its way.
    outgoing: Arc<Mutex<mpsc::Sender<String>>>,
}

/// Which way a logged message went.
#[derive(Clone, Copy)]
pub(crate) enum TrafficDirection {
    FromAgent,
    ToAgent,
}

impl ShimOutlet {
    pub fn new(agent: Arc<Agent>, outgoing: mpsc::Sender<String>) -> Self {
        Self { agent, outgoing: Arc::new(Mutex::new(outgoing)) }
    }

    /// Writes the snapshot's changes, if it has any, and then `lines`, which ends with a newline or is empty.
    pub async fn write(&self, mut lines: String) -> io::Result<()> {
        let outgoing = self.outgoing.lock().await;
        let room = outgoing.reserve().await.map_err(|_| io::ErrorKind::BrokenPipe)?;
        let changes = self.agent.snapshot().take();
        if !changes.is_empty() {
            lines.insert_str(0, &Notice::Keep(changes).into_line());
        }
        if !lines.is_empty() {
            room.send(lines);
        }
        Ok(())
    }

    /// Waits while the shim is behind, so that a client that does not read cannot pile up calls. This also writes the
    /// snapshot's changes.
    pub async fn wait_for_room(&self) {
        let _ = self.write(String::new()).await;
    }

    /// Writes the snapshot's changes as they happen, also when no answer is due. This never returns.
    pub async fn forward_snapshot_changes(&self) {
        loop {
            self.agent.snapshot().changed().await;
            let _ = self.write(String::new()).await;
        }
    }

    /// Has the shim print a redacted copy of an MCP message, if it was started with `--verbose`.
    pub async fn log(&self, direction: TrafficDirection, message: &[u8]) {
        if !self.agent.options().verbose {
            return;
        }
        let arrow = match direction {
            TrafficDirection::FromAgent => '→',
            TrafficDirection::ToAgent => '←',
        };
        let message = Exit::to_agent(&self.agent).text(String::from_utf8_lossy(message).trim());
        let _ = self.write(Notice::Log(format!("{arrow} {message}")).into_line()).await;
    }
}
