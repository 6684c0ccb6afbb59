//! Ends a server's process group, as gently as the server allows.

use std::time::Duration;

use echolot_platform::processes::ProcessGroup;
use tokio::time::timeout;

use crate::ConnectionLog;

/// How long a server gets to end by itself, once its input is closed.
const EXIT_TIMEOUT: Duration = Duration::from_millis(500);
/// How long a server gets to end after SIGTERM.
const SIGTERM_TIMEOUT: Duration = Duration::from_secs(1);

/// Ends a group whose input was closed: first by waiting, then with SIGTERM, then with SIGKILL. `all_gone` waits until
/// nothing holds the server's output open, and `has_exited` says whether the server's own process has ended.
pub(super) async fn end_group<F: Future>(
    group: &ProcessGroup,
    all_gone: impl Fn() -> F,
    has_exited: impl Fn() -> bool,
    log: &ConnectionLog,
) {
    if timeout(EXIT_TIMEOUT, all_gone()).await.is_err() {
        log.event("the server still runs after its input closed; sending SIGTERM");
        group.ask_to_end();
        if timeout(SIGTERM_TIMEOUT, all_gone()).await.is_err() {
            let who = if has_exited() { "A process that the server started" } else { "The server" };
            log.note("stubborn", || {
                format!(
                    "{who} ignores both the end of its input and SIGTERM, so its process group was killed. \
                     Other clients may leave it running."
                )
            });
        }
    }
    group.kill().await;
    let _ = timeout(EXIT_TIMEOUT, all_gone()).await;
}
