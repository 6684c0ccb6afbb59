//! Opens an address in the person's browser.

use std::process::Stdio;

use echolot_platform::desktop::browser_opener;
use echolot_platform::processes::shield_from_interrupt;
use tokio::process::{Child, Command};

use crate::invocation::Invocation;

/// Starts `ECHOLOT_BROWSER`, or the system's opener, with `url` as its last argument. No shell sees the address.
///
/// Returns `None` if there is no browser, or if it could not be started.
pub fn open(url: &str, invocation: &Invocation) -> Option<Child> {
    let caller = &invocation.caller;
    let system_opener = browser_opener(|name| caller.variable(name).is_some());
    let command_line = caller.variable("ECHOLOT_BROWSER").or(system_opener)?;
    let words = shlex::split(command_line)?;
    let (program, arguments) = words.split_first()?;

    let mut browser = Command::new(program);
    browser.args(arguments).arg(url);
    shield_from_interrupt(&mut browser);
    browser.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    browser.spawn().ok()
}
