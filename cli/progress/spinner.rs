//! The spinner that shows that a command is waiting.

use std::fmt::Write;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

use super::{can_redraw, draw_target};
use crate::invocation::Invocation;

/// Work that ends within this time shows no spinner.
const DELAY: Duration = Duration::from_millis(400);
const FRAME_INTERVAL: Duration = Duration::from_millis(100);
/// indicatif keeps the last character for a spinner that has finished.
const FRAMES: &str = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ ";

/// Waits for `work`, and shows a spinner with `label` and the time so far.
///
/// Nothing else may be printed meanwhile, so a command that `is_verbose` gets no spinner.
pub async fn with_spinner<T>(
    invocation: &Invocation,
    is_verbose: bool,
    label: &'static str,
    work: impl Future<Output = T>,
) -> T {
    if is_verbose || !can_redraw(invocation) {
        return work.await;
    }
    let mut work = std::pin::pin!(work);
    if let Ok(outcome) = tokio::time::timeout(DELAY, &mut work).await {
        return outcome;
    }

    let spinner = ProgressBar::with_draw_target(None, draw_target());
    let spinner = spinner.with_style(style()).with_message(label).with_elapsed(DELAY);
    spinner.enable_steady_tick(FRAME_INTERVAL);
    let outcome = work.await;
    spinner.finish_and_clear();
    outcome
}

fn style() -> ProgressStyle {
    let style = ProgressStyle::with_template("{spinner} {msg} ({seconds} s)").expect("the template is valid");
    style.tick_chars(FRAMES).with_key("seconds", write_elapsed_seconds)
}

fn write_elapsed_seconds(state: &ProgressState, line: &mut dyn Write) {
    let _ = write!(line, "{}", state.elapsed().as_secs());
}
