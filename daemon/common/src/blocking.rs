//! The boundary between async code and work that blocks.
//!
//! Such work borrows from its caller, so it stays on its thread, and the runtime moves its other tasks to a new one.

/// Handing a thread over costs more than work on this many bytes does.
const MAX_SMALL_BYTES: u64 = 32 << 10;

/// Runs work on the disk or the processor that may take long.
pub fn blocking<T>(work: impl FnOnce() -> T) -> T {
    tokio::task::block_in_place(work)
}

/// Runs work on so many bytes, and treats it as [`blocking`] only if those are many.
pub fn blocking_if_large<T>(bytes: u64, work: impl FnOnce() -> T) -> T {
    if bytes > MAX_SMALL_BYTES { blocking(work) } else { work() }
}

/// Waits for `work` in synchronous code. That is how a template gets a value from the keyring.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    blocking(|| tokio::runtime::Handle::current().block_on(work))
}

/// Starts blocking work that goes on beside its caller. What it logs stays in the current span.
pub fn spawn_blocking_in_span<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> tokio::task::JoinHandle<T> {
    let span = tracing::Span::current();
    tokio::task::spawn_blocking(move || span.in_scope(work))
}
