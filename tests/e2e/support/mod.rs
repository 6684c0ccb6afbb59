mod agent;
mod api;
pub mod leaks;
mod terminal;
mod world;

use std::time::{Duration, Instant};

pub use agent::{Agent, Era, ToolResult};
pub use api::Api;
pub use terminal::Terminal;
pub use world::{Mode, Output, World};

/// Only ever reached by a test that fails.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn wait_for<T>(what: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = poll() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
