use echolot_proto::inspect::watch::{Heard, LoggedMessage};
use echolot_proto::text::visible;

use super::check::log_line;
use super::time;
use crate::output::{BAD, CAUTION, FAINT, GOOD, paint};

/// Every line after the first is indented, so that a server's text cannot pass for another announcement.
pub fn heard(at: &str, heard: &Heard) -> String {
    let text = visible(&heard.to_string());
    let is_difference = matches!(heard, Heard::ListChanged { .. });
    let line = |line: &str| match line.chars().next().filter(|_| is_difference) {
        Some('+') => paint(GOOD, line),
        Some('-') => paint(BAD, line),
        Some('~') => paint(CAUTION, line),
        _ => line.to_owned(),
    };
    format!("{}  {}", paint(FAINT, time(at, "%T")), text.lines().map(line).collect::<Vec<_>>().join("\n            "))
}

pub fn logged(entry: &LoggedMessage) -> String {
    let environment = entry.environment.as_ref().map(|slug| format!(" {slug}")).unwrap_or_default();
    let text = if entry.kind == echolot_proto::inspect::LogKind::Event {
        entry.text.replace('\n', "  ")
    } else {
        entry.text.clone()
    };
    log_line(&(time(&entry.time, "%F %T%.3f") + &environment), entry.kind, &text)
}
