//! Reads a child's error output all the time, so that the child never blocks on it, and keeps only its end.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use echolot_proto::inspect::LogKind;
use echolot_proto::text;
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio_util::sync::CancellationToken;

use crate::{ConnectionLog, lock};

const KEPT_LINES: usize = 15;
/// A longer line loses its end.
const MAX_LINE: usize = 16_384;

/// The last lines of a server's error output. Clones share them.
#[derive(Clone)]
pub(super) struct StderrTail {
    log: ConnectionLog,
    /// The last of the lines is still being written.
    lines: Arc<Mutex<VecDeque<Vec<u8>>>>,
    closed: CancellationToken,
}

impl StderrTail {
    pub fn new(log: &ConnectionLog) -> Self {
        Self { log: log.clone(), lines: Arc::new(Mutex::new([Vec::new()].into())), closed: CancellationToken::new() }
    }

    pub async fn drain(self, mut errors: ChildStderr) {
        let mut chunk = vec![0; 64 << 10];
        while let Ok(length @ 1..) = errors.read(&mut chunk).await {
            self.push(&chunk[..length]);
        }
        self.push(b"\n");
        self.closed.cancel();
    }

    fn push(&self, bytes: &[u8]) {
        let mut lines = lock(&self.lines);
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            let Some(line) = lines.back_mut() else { return };
            line.extend_from_slice(&part[..part.len().min(MAX_LINE - line.len())]);
            if !part.ends_with(b"\n") {
                continue;
            }
            if line.trim_ascii().is_empty() {
                line.clear();
                continue;
            }
            if self.log.is_recording() {
                self.log.record(LogKind::Stderr, &String::from_utf8_lossy(line.trim_ascii_end()));
            }
            if lines.len() > KEPT_LINES {
                lines.pop_front();
            }
            lines.push_back(Vec::new());
        }
    }

    pub async fn closed(&self) {
        self.closed.cancelled().await;
    }

    /// Returns the last lines as a paragraph to add to a message, or an empty text.
    pub fn last_lines(&self) -> String {
        let lines = lock(&self.lines);
        let texts: Vec<_> = lines.iter().map(|line| String::from_utf8_lossy(line.trim_ascii_end())).collect();
        // The lines are masked as a whole, since a secret may span several.
        let masked = self.log.mask(&texts.join("\n"));
        let mut shown = String::new();
        for line in masked.lines() {
            let line = text::shorten(&uncoloured(line), 300);
            shown += &format!("\n  {}", text::visible(&line));
        }
        if shown.trim().is_empty() { String::new() } else { format!("\nThe end of its stderr:{shown}") }
    }
}

/// Removes colour codes. Many servers colour their logs whether or not a terminal reads them.
fn uncoloured(line: &str) -> String {
    let mut parts = line.split("\u{1b}[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let after = part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        plain += after.strip_prefix('m').unwrap_or(part);
    }
    plain
}
