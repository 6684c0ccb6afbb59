//! What all tests share: a scratch [`World`], the clients that act in it, and ways to wait and to assert.

mod agent;
mod api;
mod files;
pub mod leaks;
mod mock;
mod terminal;
pub mod tracker;
mod world;

use std::time::{Duration, Instant};

pub use agent::{Agent, Era, ToolResult};
pub use api::{Api, Received};
pub use mock::Mock;
pub use terminal::Terminal;
pub use world::{Mode, Output, World};

/// The longest that a test waits for anything. Only a test that fails reaches it.
pub const WAIT_TIMEOUT: Duration = Duration::from_secs(60);

/// Polls until there is a value, and returns it. `what` names the value if the wait times out.
pub fn wait_for<T>(what: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + WAIT_TIMEOUT;
    loop {
        if let Some(found) = poll() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Asserts that each of `parts` is in `text`.
#[track_caller]
pub fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// Whether a process runs. One that has ended counts as gone, also while nobody has collected it.
pub fn is_running(pid: u32) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

/// Sends a signal. This is only for a process that the test has started, directly or through the binaries.
pub fn signal(pid: u32, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid.cast_signed()).unwrap(), signal).unwrap();
}

/// Returns a value with the plain mask in the place of each placeholder, whose ids are random.
pub fn without_ids(value: &serde_json::Value) -> serde_json::Value {
    let placeholder = regex::Regex::new(r"\[REDACTED:[0-9a-f]{8}\]").unwrap();
    serde_json::from_str(&placeholder.replace_all(&value.to_string(), "[REDACTED]")).unwrap()
}
