//! The async runtimes that a host runs on.

use std::io;

use echolot_platform::heap;
use tokio::runtime::{Builder, Runtime};

/// A send with a sign-in has deep futures, which in a debug build come close to the usual 2 MB of stack.
const STACK_BYTES: usize = 8 << 20;

/// A runtime for a host with many callers. It has a worker for each core.
pub fn daemon_runtime() -> io::Result<Runtime> {
    heap::limit_arenas();
    builder().build()
}

/// A runtime for a host with one caller, where a second worker would only cost wake-ups. Long work leaves the worker
/// either way.
pub fn headless_runtime() -> io::Result<Runtime> {
    builder().worker_threads(1).build()
}

fn builder() -> Builder {
    let mut builder = Builder::new_multi_thread();
    builder.enable_all().thread_stack_size(STACK_BYTES);
    builder
}
