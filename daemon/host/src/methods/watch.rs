use echolot_proto::Result;
use echolot_proto::inspect::watch::{KeptWatch, LoggedMessage, ReadServerLog, UnwatchServer, WatchEvent, WatchServer};
use tokio::sync::mpsc;

use crate::dispatch::{Events, Handle, Session};

impl Handle for WatchServer {
    async fn handle(self, session: &Session, events: Events<WatchEvent>) -> Result<()> {
        let (sender, mut queue) = mpsc::channel(1_024);
        let relaying = async {
            while let Some(event) = queue.recv().await {
                let _ = events.send(event).await;
            }
        };
        tokio::join!(session.while_wanted(session.person.watch_server(self, sender)), relaying).0
    }
}

impl Handle for UnwatchServer {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Vec<KeptWatch>> {
        session.person.unwatch_server(self).await
    }
}

impl Handle for ReadServerLog {
    async fn handle(self, session: &Session, events: Events<LoggedMessage>) -> Result<()> {
        session.while_heard(session.person.read_server_log(self, |entry| events.send(entry))).await
    }
}
