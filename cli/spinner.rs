//! Shows that a command is waiting, on a terminal.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use crate::invocation::Invocation;

const FRAMES: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
/// A quick command shows none.
const DELAY: Duration = Duration::from_millis(400);
pub const CLEAR_LINE: &str = "\r\u{1b}[2K";

/// `work` must print nothing meanwhile, so with `is_verbose` there is no spinner.
pub async fn during<T>(invocation: &Invocation, is_verbose: bool, label: &str, work: impl Future<Output = T>) -> T {
    if is_verbose || !can_redraw(invocation) {
        return work.await;
    }
    let (started, mut work) = (Instant::now(), std::pin::pin!(work));
    let (mut frames, mut pause) = (FRAMES.iter().cycle(), DELAY);
    loop {
        if let Ok(outcome) = tokio::time::timeout(pause, &mut work).await {
            let _ = write!(io::stderr(), "{}", if pause == DELAY { "" } else { CLEAR_LINE });
            return outcome;
        }
        let frame = frames.next().unwrap_or(&' ');
        let _ = write!(io::stderr(), "{CLEAR_LINE}{frame} {label} ({} s)", started.elapsed().as_secs());
        pause = Duration::from_millis(100);
    }
}

pub fn can_redraw(invocation: &Invocation) -> bool {
    !invocation.json && io::stderr().is_terminal() && invocation.caller.variable("TERM") != Some("dumb")
}
