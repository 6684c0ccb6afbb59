//! Shows on a terminal that a command is at work: a bar for a run, and a spinner for a wait.

mod bar;
mod screen;
mod spinner;

use std::io::{self, IsTerminal};

pub use bar::RunProgressBar;
use indicatif::ProgressDrawTarget;
use screen::Screen;
pub use screen::hide;
pub use spinner::with_spinner;

use crate::invocation::Invocation;

const MAX_DRAWS_PER_SECOND: u8 = 20;

/// Whether standard error is a terminal that a person reads, and on which a line can be drawn again.
fn can_redraw(invocation: &Invocation) -> bool {
    !invocation.json && io::stderr().is_terminal() && invocation.caller.variable("TERM") != Some("dumb")
}

/// Standard error as a place to draw on, once [`can_redraw`] has allowed that.
///
/// indicatif's own target for standard error decides for itself, and draws nothing where `TERM` is not set.
fn draw_target() -> ProgressDrawTarget {
    ProgressDrawTarget::term_like_with_hz(Box::new(Screen::stderr()), MAX_DRAWS_PER_SECOND)
}
