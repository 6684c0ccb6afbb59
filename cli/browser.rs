//! Opens an address in the person's browser.

use std::process::Stdio;

use echolot_proto::Caller;
use tokio::process::{Child, Command};

use crate::invocation::Invocation;

/// Starts `ECHOLOT_BROWSER`, or the system's opener, with `url` as its last argument. No shell sees the address.
///
/// Returns `None` if there is no browser, or if it could not be started.
pub fn open(url: &str, invocation: &Invocation) -> Option<Child> {
    let caller = &invocation.caller;
    let command_line = caller.variable("ECHOLOT_BROWSER").or(system_opener(caller))?;
    let words = shlex::split(command_line)?;
    let (program, arguments) = words.split_first()?;

    let mut browser = Command::new(program);
    browser.args(arguments).arg(url);
    // The browser gets a process group of its own, so that Ctrl-C here does not close it.
    browser.process_group(0);
    browser.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    browser.spawn().ok()
}

fn system_opener(caller: &Caller) -> Option<&'static str> {
    if cfg!(target_os = "macos") {
        return Some("open");
    }
    // Without a screen, xdg-open starts a text browser, which would fight this command for the terminal.
    let has_screen = ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"].iter().any(|name| caller.variable(name).is_some());
    has_screen.then_some("xdg-open")
}
