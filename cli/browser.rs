use std::process::Stdio;

use tokio::process::{Child, Command};

use crate::invocation::Invocation;

/// Starts `ECHOLOT_BROWSER`, or the system's opener, with `url` as its last argument. No shell sees the address.
pub fn open(url: &str, invocation: &Invocation) -> Option<Child> {
    let caller = &invocation.caller;
    let has_screen = ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"].iter().any(|name| caller.variable(name).is_some());
    // Without a screen, xdg-open starts a text browser, which would fight this command for the terminal.
    let usual = if cfg!(target_os = "macos") { Some("open") } else { has_screen.then_some("xdg-open") };
    let words = shlex::split(caller.variable("ECHOLOT_BROWSER").or(usual)?)?;
    let (program, arguments) = words.split_first()?;
    let mut browser = Command::new(program);
    // In a group of its own, so that Ctrl-C here does not close the person's browser.
    browser.args(arguments).arg(url).process_group(0);
    browser.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}
