//! Shows a long text a screen at a time.

use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};

use echolot_proto::{Caller, Result};

use crate::output;

/// The exit code with which a shell says that it has not found a program.
const NOT_FOUND: i32 = 127;

/// Hands `text` to `$PAGER`, or to `less`, and returns when the person has closed that. Off a terminal, and where there
/// is no pager, it prints the text.
pub fn show(text: &str, caller: &Caller) -> Result<()> {
    if io::stdout().is_terminal() && is_paged(text, caller).unwrap_or(false) { Ok(()) } else { output::print(text) }
}

fn is_paged(text: &str, caller: &Caller) -> io::Result<bool> {
    let line = caller.variable("PAGER").filter(|line| !line.trim().is_empty()).unwrap_or("less");
    let mut pager = Command::new("/bin/sh").args(["-c", line]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    if let Some(mut input) = pager.stdin.take() {
        // A person may close the pager before the text's end.
        let _ = writeln!(input, "{}", anstream::adapter::strip_str(text));
    }
    Ok(pager.wait()?.code() != Some(NOT_FOUND))
}
