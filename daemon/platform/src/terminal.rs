//! The terminal that a person types at.

use std::io;

use rustix::termios::{
    LocalModes, OptionalActions, QueueSelector, Termios, tcflush, tcgetattr, tcgetpgrp, tcgetwinsize, tcsetattr,
};

/// The length at which a terminal cuts a line short, without saying so.
pub const MAX_LINE_LENGTH: usize = if cfg!(target_os = "macos") { 1_023 } else { 4_095 };

/// The number of columns, if standard output is a terminal. One that does not know its size has 0.
pub fn width() -> Option<usize> {
    let size = tcgetwinsize(io::stdout()).ok()?;
    Some(size.ws_col.into())
}

/// Discards what has been typed and not yet read.
pub fn discard_unread_input() {
    let _ = tcflush(io::stdin(), QueueSelector::IFlush);
}

/// Whether this process is a background job, which would be stopped if it read the terminal.
pub fn is_in_background() -> bool {
    tcgetpgrp(io::stdin()).is_ok_and(|foreground| foreground != rustix::process::getpgrp())
}

/// Leaves the terminal's session, so that closing the terminal does not end this process.
pub fn detach() -> io::Result<()> {
    rustix::process::setsid()?;
    Ok(())
}

/// Keeps the terminal from showing what is typed. Dropping it puts the terminal back as it was, also after Ctrl-C.
pub struct EchoOff {
    original: Termios,
}

impl EchoOff {
    pub fn start() -> io::Result<Self> {
        let original = tcgetattr(io::stdin())?;
        let mut quiet = original.clone();
        quiet.local_modes.remove(LocalModes::ECHO);
        quiet.local_modes.insert(LocalModes::ECHONL);
        tcsetattr(io::stdin(), OptionalActions::Now, &quiet)?;
        Ok(Self { original })
    }
}

impl Drop for EchoOff {
    fn drop(&mut self) {
        let _ = tcsetattr(io::stdin(), OptionalActions::Flush, &self.original);
    }
}
