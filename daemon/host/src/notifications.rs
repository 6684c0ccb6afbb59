//! Tells the desktop that a question waits. A notification cannot answer it.

use std::collections::HashSet;
use std::time::Duration;

use echolot_ops::desktop;
use echolot_proto::Caller;
use echolot_proto::approvals::Question;
use echolot_proto::text::count;

use crate::host::Host;

/// The least time between two notifications. Questions that come meanwhile share the next one.
const MIN_INTERVAL: Duration = Duration::from_secs(3);

/// Announces new questions for as long as the daemon runs.
pub(crate) async fn run(host: &Host) {
    let Some(queue) = host.engine.approvals() else { return };
    let Some(config) = &host.config else { return };
    let mut changes = queue.changes();
    let mut announced_ids = HashSet::new();
    while changes.changed().await.is_ok() {
        let waiting = queue.list();
        let unannounced: Vec<_> = waiting.iter().filter(|question| !announced_ids.contains(&question.id)).collect();
        announced_ids = waiting.iter().map(|question| question.id.clone()).collect();
        if let Some((first, others)) = unannounced.split_first()
            && config.current().approvals.notify
        {
            announce(&host.own_process, first, others.len()).await;
            tokio::time::sleep(MIN_INTERVAL).await;
        }
    }
}

async fn announce(daemon: &Caller, question: &Question, other_questions: usize) {
    let title = format!("{} asks for approval", question.client);
    let mut body = question.summary.clone();
    if other_questions > 0 {
        body += &format!(" (and {})", count(other_questions, "more question"));
    }
    body += "\nAnswer with “echolot ui” or “echolot approvals”.";
    desktop::show(daemon, &title, &body).await;
}
