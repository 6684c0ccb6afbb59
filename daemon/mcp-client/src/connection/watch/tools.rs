//! Keeps up with a server's tools alone, which costs less than a whole watch.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::broadcast::error::RecvError;

use crate::connection::{Connection, NEW_SESSION, ServerListing};
use crate::link::RequestExtras;

/// The pause after each reading, so that a server that announces changes without end is not asked without end.
const PAUSE: Duration = Duration::from_millis(100);

pub(crate) async fn follow_tools(connection: &Connection, mut on_change: impl FnMut(Arc<ServerListing>)) {
    if connection.greeting.capabilities["tools"]["listChanged"] != true {
        return;
    }
    let mut announcements = connection.link.inbox.announcements.subscribe();
    connection.listen().await;
    // A stateless server announces changes only while this request stays open.
    let _subscription = if connection.is_stateless() {
        let params = connection.params_for_era(json!({"notifications": {"toolsListChanged": true}}));
        Some(connection.link.start("subscriptions/listen", params, RequestExtras::default()))
    } else {
        None
    };
    loop {
        let may_have_changed = tokio::select! {
            received = announcements.recv() => match received {
                Ok(message) => {
                    message["method"] == "notifications/tools/list_changed" || message["method"] == NEW_SESSION
                }
                Err(RecvError::Lagged(_)) => true,
                Err(RecvError::Closed) => return,
            },
            _ = connection.closed() => return,
        };
        if may_have_changed {
            // One reading answers all the changes that were announced before it.
            announcements = announcements.resubscribe();
            on_change(connection.read_tools().await);
            tokio::time::sleep(PAUSE).await;
        }
    }
}
