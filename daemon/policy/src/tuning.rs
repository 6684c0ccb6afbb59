//! The times and counts that the daemon's settings decide.

use std::time::Duration;

/// What the daemon's settings decide.
#[derive(Clone, Copy, Default)]
pub struct Tuning {
    /// Until a call that waits for a person answers with a pending id.
    pub wait: Duration,
    /// Until a question is denied.
    pub expiry: Duration,
    /// Questions of one agent.
    pub max_waiting: usize,
    /// Until a connection that nothing uses is closed.
    pub idle: Duration,
}
