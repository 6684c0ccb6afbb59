//! What `--verbose` prints while a command talks to an MCP server or an authorization server.

use echolot_proto::inspect::LogEntry;

use crate::invocation::Invocation;
use crate::{output, render};

/// Prints a message, a connection event or a line of a server's standard error.
pub fn print_log_entry(invocation: &Invocation, entry: &LogEntry) {
    output::report(invocation.json, entry, render::check::log_entry(entry));
}
