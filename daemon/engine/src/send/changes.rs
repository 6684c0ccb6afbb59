//! Counts what may have changed data, for a flow, whose reruns must not repeat it.

use std::sync::atomic::Ordering;

use echolot_proto::{Code, Result};

use crate::scope::Scope;

/// Awaits `sending`, which is one request or call, and counts it unless it only reads or provably never left.
pub(super) async fn counting<T>(
    scope: &Scope,
    only_reads: impl FnOnce() -> bool,
    sending: impl Future<Output = Result<T>>,
) -> Result<T> {
    let Some(changes_sent) = scope.cues.changes_sent.as_ref().filter(|_| !only_reads()) else { return sending.await };
    // It is counted ahead, since a script that is stopped drops its request on the way.
    changes_sent.fetch_add(1, Ordering::Relaxed);
    let sent = sending.await;
    // A request that is cancelled once it is under way has the code `OutcomeUnknown`.
    if sent.as_ref().is_err_and(|error| matches!(error.code, Code::Network | Code::Cancelled)) {
        changes_sent.fetch_sub(1, Ordering::Relaxed);
    }
    sent
}
