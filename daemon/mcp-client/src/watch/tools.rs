//! Keeps up with a server's tools alone.

use std::sync::Arc;

use serde_json::json;
use tokio::sync::broadcast::error::RecvError;

use super::NEW_SESSION;
use crate::link::Extras;
use crate::{Connection, Kind, Listing, lock};

impl Connection {
    /// As they were last read, however long ago.
    pub fn known_tools(&self) -> Option<Arc<Listing>> {
        lock(&self.lists).get(&Kind::Tools).map(|(listing, ..)| listing.clone())
    }

    pub async fn read_tools(&self) -> Arc<Listing> {
        self.list_and_remember(Kind::Tools).await
    }

    /// Reads the tools whenever the server says that they have changed, until the connection closes.
    pub async fn follow_tools(&self, mut take: impl FnMut(Arc<Listing>)) {
        if self.greeting.capabilities["tools"]["listChanged"] != true {
            return;
        }
        let mut announcements = self.link.inbox.announcements.subscribe();
        self.listen().await;
        let wanted = self.stamped(json!({"notifications": {"toolsListChanged": true}}));
        let _subscription =
            self.is_stateless().then(|| self.link.start("subscriptions/listen", wanted, Extras::default()));
        loop {
            let method = tokio::select! {
                received = announcements.recv() => match received {
                    Ok(message) => message["method"].clone(),
                    Err(RecvError::Lagged(_)) => NEW_SESSION.into(),
                    Err(RecvError::Closed) => return,
                },
                _ = self.closed() => return,
            };
            if method == "notifications/tools/list_changed" || method == NEW_SESSION {
                // One reading answers all that were announced before it.
                announcements = announcements.resubscribe();
                take(self.read_tools().await);
                tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            }
        }
    }
}
