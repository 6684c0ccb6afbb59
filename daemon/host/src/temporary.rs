//! Old names, until their users have moved.

use crate::runtime::{daemon_runtime, headless_runtime};

#[deprecated(note = "use daemon_runtime for `true`, and headless_runtime for `false`")]
pub fn runtime(has_many_callers: bool) -> std::io::Result<tokio::runtime::Runtime> {
    if has_many_callers { daemon_runtime() } else { headless_runtime() }
}
