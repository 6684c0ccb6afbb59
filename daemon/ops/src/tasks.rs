//! Moves blocking work to another thread without losing track of the call that it is for.

use tokio::task::JoinHandle;
use tracing::Span;

/// Like [`tokio::task::spawn_blocking`], but what `work` logs stays in the current span.
pub fn spawn_blocking_in_span<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    let span = Span::current();
    tokio::task::spawn_blocking(move || span.in_scope(work))
}
