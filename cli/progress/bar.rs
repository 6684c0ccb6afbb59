//! The progress bar below the output of `echolot run`.

use echolot_proto::run::{Outcome, RunStep};
use indicatif::{ProgressBar, ProgressStyle};

use super::{can_redraw, draw_target};
use crate::invocation::Invocation;

/// Counts a run's steps, and shows the count from the end of the first step to the end of the last.
pub struct RunProgressBar {
    can_draw: bool,
    /// The bar, for as long as it is on the screen.
    bar: Option<ProgressBar>,
    done: u64,
    failed: u64,
}

impl RunProgressBar {
    pub fn new(invocation: &Invocation) -> Self {
        Self { can_draw: can_redraw(invocation), bar: None, done: 0, failed: 0 }
    }

    /// Counts a step that has ended. The next [`Self::print_above`] shows the new count at the latest.
    pub fn advance(&mut self, step: &RunStep) {
        self.done += 1;
        if step.outcome == Outcome::Failed {
            self.failed += 1;
        }
        let total = step.total as u64;
        if !self.can_draw || self.done >= total {
            self.clear();
            return;
        }

        let failures = format!("{} failed", self.failed);
        match &self.bar {
            Some(bar) => {
                bar.set_length(total);
                bar.set_position(self.done);
                bar.set_message(failures);
            }
            None => {
                let bar = ProgressBar::with_draw_target(Some(total), draw_target()).with_style(style());
                self.bar = Some(bar.with_position(self.done).with_message(failures));
            }
        }
    }

    /// Takes the bar off the screen while `print` runs, and draws it again below what that has printed.
    pub fn print_above<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    pub fn clear(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }
}

fn style() -> ProgressStyle {
    let style = ProgressStyle::with_template("{bar:20} {pos}/{len}, {msg}").expect("the template is valid");
    style.progress_chars("█░")
}
