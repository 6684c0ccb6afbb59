//! Passes on the events of work that must never wait for its caller.

use serde::Serialize;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

use crate::handler::EventSender;

/// Runs `work` with a queue for its events, and returns its output once all of those are sent.
///
/// The queue has no bound, since a slow terminal would otherwise count against an MCP server's timeout. The work itself
/// limits how many events it makes.
pub(super) async fn relay<E: Serialize, F: Future>(
    events: EventSender<E>,
    work: impl FnOnce(UnboundedSender<E>) -> F,
) -> F::Output {
    let (sender, mut queue) = unbounded_channel();
    // A copy of the sender may outlive the work, so the end of the queue does not show that the work has ended.
    let (while_working, mut work_ended) = oneshot::channel::<()>();
    let working = async {
        let _while_working = while_working;
        work(sender).await
    };
    let relaying = async {
        loop {
            tokio::select! {
                biased;
                Some(event) = queue.recv() => {
                    let _ = events.send(event).await;
                }
                _ = &mut work_ended => return,
            }
        }
    };
    let (output, ()) = tokio::join!(working, relaying);
    output
}
