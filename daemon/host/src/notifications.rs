//! Tells the desktop that a question waits. A notification cannot answer it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use echolot_engine::desktop;
use echolot_proto::Caller;
use echolot_proto::approvals::Question;
use echolot_proto::text::count;

use crate::Host;

/// Questions that come within this time share a notification.
const PAUSE: Duration = Duration::from_secs(3);

/// `daemon` is the daemon's own process, whose environment leads to the desktop.
pub(crate) async fn run(host: Arc<Host>, daemon: Caller) {
    let (Some(queue), Some(config)) = (host.engine.approvals(), &host.config) else { return };
    let (mut changes, mut announced) = (queue.changes(), HashSet::new());
    while changes.changed().await.is_ok() {
        let waiting = queue.list();
        let new: Vec<_> = waiting.iter().filter(|question| !announced.contains(&question.id)).collect();
        announced = waiting.iter().map(|question| question.id.clone()).collect();
        if let Some(Question { client, summary, .. }) = new.first().filter(|_| config.current().approvals.notify) {
            let more =
                if new.len() > 1 { format!(" (and {})", count(new.len() - 1, "more question")) } else { String::new() };
            let body = format!("{summary}{more}\nAnswer with “echolot ui” or “echolot approvals”.");
            desktop::show(&daemon, &format!("{client} asks for approval"), &body).await;
            tokio::time::sleep(PAUSE).await;
        }
    }
}
