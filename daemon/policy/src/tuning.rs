//! The times and counts that the daemon's settings decide.

use std::time::Duration;

/// What the daemon's settings decide.
#[derive(Clone, Copy, Default)]
pub struct Tuning {
    /// How long a call waits for a person before it answers with a pending id.
    pub wait: Duration,
    /// How long a question waits before it is denied.
    pub expiry: Duration,
    /// The most questions that one agent may have waiting.
    pub max_waiting: usize,
    /// How long a connection that nothing uses stays open.
    pub idle: Duration,
}
