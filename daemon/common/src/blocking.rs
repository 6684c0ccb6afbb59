//! The boundary between async code and work that blocks.
//!
//! Such work borrows from its caller, so it stays on its thread, and the runtime moves its other tasks to a new one.

/// Runs work on the disk or the processor that may take long.
pub fn blocking<T>(work: impl FnOnce() -> T) -> T {
    tokio::task::block_in_place(work)
}

/// Runs work on so many bytes. Handing a thread over costs more than work on a small body does.
pub fn blocking_if_large<T>(bytes: u64, work: impl FnOnce() -> T) -> T {
    if bytes > 32 << 10 { blocking(work) } else { work() }
}

/// Waits for `work` in synchronous code. That is how a template gets a value from the keyring.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    blocking(|| tokio::runtime::Handle::current().block_on(work))
}
