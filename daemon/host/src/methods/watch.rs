//! The handlers for watching MCP servers, and their message logs.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::inspect::watch::{KeptWatch, LoggedMessage, ReadServerLog, UnwatchServer, WatchEvent, WatchServer};
use tokio::sync::mpsc;

use crate::handler::{ControlSession, EventSender, Handle};

/// How many events of a watch may wait for a slow caller.
const MAX_QUEUED_EVENTS: usize = 1_024;

impl Handle for WatchServer {
    async fn handle(self, session: &ControlSession, events: EventSender<WatchEvent>) -> Result<()> {
        let (sender, mut queue) = mpsc::channel(MAX_QUEUED_EVENTS);
        let relaying = async {
            while let Some(event) = queue.recv().await {
                let _ = events.send(event).await;
            }
        };
        let watching = session.until_daemon_stops(ops::servers::watch_server(&session.context, self, sender));
        let (outcome, ()) = tokio::join!(watching, relaying);
        outcome
    }
}

impl Handle for UnwatchServer {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<KeptWatch>> {
        ops::servers::unwatch_server(&session.context, self).await
    }
}

impl Handle for ReadServerLog {
    async fn handle(self, session: &ControlSession, events: EventSender<LoggedMessage>) -> Result<()> {
        session.while_connected(ops::servers::read_server_log(&session.context, self, |entry| events.send(entry))).await
    }
}
