//! A bar below a run's output, on a terminal.

use std::io::{self, Write};

use crate::invocation::Invocation;
use crate::spinner::{CLEAR_LINE, can_redraw};

const WIDTH: usize = 20;

#[derive(Default)]
pub struct Progress {
    is_wanted: bool,
    is_drawn: bool,
    done: usize,
    failed: usize,
}

impl Progress {
    pub fn new(invocation: &Invocation) -> Self {
        Self { is_wanted: can_redraw(invocation), ..Self::default() }
    }

    pub fn advance(&mut self, total: usize, has_failed: bool) {
        self.done += 1;
        self.failed += usize::from(has_failed);
        self.is_drawn = self.is_wanted && self.done < total;
        if self.is_drawn {
            let filled = self.done * WIDTH / total;
            let bar = "█".repeat(filled) + &"░".repeat(WIDTH - filled);
            let _ = write!(io::stderr(), "{bar} {}/{total}, {} failed", self.done, self.failed);
        }
    }

    /// Call it before anything else is printed.
    pub fn clear(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    }
}
