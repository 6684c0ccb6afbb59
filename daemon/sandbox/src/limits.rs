//! The limits that a sandbox enforces.

use std::thread;
use std::time::Duration;

/// How much time, memory and stack the code in a sandbox may use.
#[derive(Clone, Copy, Debug)]
pub struct SandboxLimits {
    /// The time for each [`crate::Sandbox::run`].
    pub time: Duration,
    /// The bytes of memory for all that the sandbox holds at once.
    pub memory: usize,
    /// The bytes of stack for the code's calls.
    pub stack: usize,
}

impl SandboxLimits {
    pub const DEFAULT: Self = Self { time: Duration::from_secs(5), memory: 128 << 20, stack: 1 << 20 };

    /// Prepares a thread for a sandbox. Its stack outlasts the sandbox's, with room for what the host does when it is
    /// called at that depth.
    pub fn thread(&self, name: &str) -> thread::Builder {
        thread::Builder::new().name(name.to_owned()).stack_size(self.stack + (2 << 20))
    }
}
