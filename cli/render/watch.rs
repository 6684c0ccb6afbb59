//! What a watched server announces, and the messages in the log of its connections.

use echolot_proto::inspect::LogKind;
use echolot_proto::inspect::watch::{Heard, LoggedMessage};
use echolot_proto::text::visible;

use super::check::log_line;
use super::local_time;
use crate::output::{BAD, CAUTION, FAINT, GOOD, paint};

/// One announcement after its time.
///
/// Every line after the first is indented, so that a server's text cannot pass for another announcement.
pub fn heard(time: &str, heard: &Heard) -> String {
    let text = visible(&heard.to_string());
    let lines: Vec<_> = match heard {
        Heard::ListChanged { .. } => text.lines().map(colour_change).collect(),
        _ => text.lines().map(str::to_owned).collect(),
    };
    format!("{}  {}", paint(FAINT, local_time(time, "%T")), lines.join("\n            "))
}

/// Colours a line about a changed list by its mark. The line is safe to show already.
fn colour_change(line: &str) -> String {
    match line.chars().next() {
        Some('+') => paint(GOOD, line),
        Some('-') => paint(BAD, line),
        Some('~') => paint(CAUTION, line),
        _ => line.to_owned(),
    }
}

/// One line of `mcp log`.
pub fn logged(entry: &LoggedMessage) -> String {
    let mut label = local_time(&entry.time, "%F %T%.3f");
    if let Some(slug) = &entry.environment {
        label += &format!(" {slug}");
    }
    let text = if entry.kind == LogKind::Event { entry.text.replace('\n', "  ") } else { entry.text.clone() };
    log_line(&label, entry.kind, &text)
}
