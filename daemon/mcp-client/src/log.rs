//! Records a connection's messages and the remarks about its server, masked and within limits.

use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use echolot_proto::inspect::{LogEntry, LogKind};
use echolot_proto::text;

use crate::lock;

const MAX_ENTRIES: usize = 20_000;
const MAX_BYTES: usize = 64_000_000;
/// Limits the lines of stderr and of stray output, so that a flood of either leaves room for the messages.
const MAX_CHATTER: usize = 2_000;
/// How much text is masked before a quotation is cut from its start. No credential is that long.
const MASKED_PREFIX: usize = 16_384;
const MAX_JOURNAL_ENTRY: usize = 8_000;

/// What happened on a connection: the message log, and remarks about the server.
///
/// A connection that outlasts a command has a [`ConnectionLog::long_lived`], and each command a [`ConnectionLog::visit`]
/// to that.
#[derive(Clone)]
pub struct ConnectionLog(Arc<LogState>);

type MaskFn = Arc<dyn Fn(&str) -> String + Send + Sync>;

/// Takes the entries of a log as they are made, already masked.
pub type LogSink = Box<dyn Fn(LogEntry) + Send + Sync>;

struct LogState {
    started: Instant,
    mask: MaskFn,
    /// The sink gets whole messages, up to the limits.
    sink: Option<LogSink>,
    /// The journal gets the start of every entry, without end.
    journal: Option<LogSink>,
    /// The long-lived log of the connection, if this is a command's log.
    visited: Option<ConnectionLog>,
    /// The logs of the commands that have a sink, if this is a long-lived log.
    visitors: Mutex<Vec<Weak<LogState>>>,
    usage: Mutex<SinkUsage>,
    remarks: Mutex<Vec<ServerRemark>>,
}

impl ConnectionLog {
    /// Makes a log for a connection that ends with its command. `mask` hides credentials. It runs here because it must
    /// see a text before that is cut.
    pub fn new(mask: impl Fn(&str) -> String + Send + Sync + 'static, sink: Option<LogSink>) -> Self {
        Self::from_parts(Arc::new(mask), sink, None, None)
    }

    /// Makes the log of a connection that outlasts a command.
    pub fn long_lived(mask: impl Fn(&str) -> String + Send + Sync + 'static, journal: Option<LogSink>) -> Self {
        Self::from_parts(Arc::new(mask), None, journal, None)
    }

    /// Makes a log that hears what this one does for as long as it is kept, and has its own remarks besides.
    pub fn visit(&self, sink: Option<LogSink>) -> Self {
        let visitor = Self::from_parts(self.0.mask.clone(), sink, None, Some(self.clone()));
        let mut visitors = lock(&self.0.visitors);
        visitors.retain(|earlier| earlier.strong_count() > 0);
        if visitor.0.sink.is_some() {
            visitors.push(Arc::downgrade(&visitor.0));
        }
        visitor
    }

    fn from_parts(mask: MaskFn, sink: Option<LogSink>, journal: Option<LogSink>, visited: Option<Self>) -> Self {
        Self(Arc::new(LogState {
            started: Instant::now(),
            mask,
            sink,
            journal,
            visited,
            visitors: Mutex::default(),
            usage: Mutex::default(),
            remarks: Mutex::default(),
        }))
    }

    /// Makes the connection's remarks new again: a check shows all that is wrong, also for the second time.
    pub(crate) fn reopen_remarks(&self) {
        let Some(visited) = &self.0.visited else { return };
        for remark in lock(&visited.0.remarks).iter_mut() {
            remark.is_told = false;
        }
    }

    /// Returns the warnings since this was last called.
    pub fn take_warnings(&self) -> Vec<String> {
        self.take_remarks(RemarkLevel::Warning)
    }

    pub(crate) fn take_notes(&self) -> Vec<String> {
        self.take_remarks(RemarkLevel::Note)
    }

    fn take_remarks(&self, level: RemarkLevel) -> Vec<String> {
        let mut taken: Vec<(&str, String)> = Vec::new();
        for log in [self.0.visited.as_ref(), Some(self)].into_iter().flatten() {
            for remark in lock(&log.0.remarks).iter_mut() {
                if remark.level != level || remark.is_told {
                    continue;
                }
                remark.is_told = true;
                if taken.iter().all(|(topic, _)| *topic != remark.topic) {
                    taken.push((remark.topic, remark.text.clone()));
                }
            }
        }
        taken.into_iter().map(|(_, text)| text).collect()
    }

    /// Adds a warning, unless one of the same topic is waiting to be taken.
    pub(crate) fn warn(&self, topic: &'static str, text: impl FnOnce() -> String) {
        self.add_remark(topic, RemarkLevel::Warning, text);
    }

    pub(crate) fn note(&self, topic: &'static str, text: impl FnOnce() -> String) {
        self.add_remark(topic, RemarkLevel::Note, text);
    }

    fn add_remark(&self, topic: &'static str, level: RemarkLevel, text: impl FnOnce() -> String) {
        let mut remarks = lock(&self.0.remarks);
        if remarks.iter().all(|remark| remark.topic != topic || remark.is_told) {
            remarks.retain(|remark| remark.topic != topic);
            remarks.push(ServerRemark { topic, level, text: text(), is_told: false });
        }
    }

    /// Whether an entry would reach anybody.
    pub(crate) fn is_recording(&self) -> bool {
        let LogState { sink, journal, visited, visitors, .. } = &*self.0;
        let is_heard = sink.is_some() || journal.is_some() || !lock(visitors).is_empty();
        is_heard || visited.as_ref().is_some_and(Self::is_recording)
    }

    /// Takes an entry of another log, with this one's time.
    pub fn pass_on(&self, entry: &LogEntry) {
        self.record(entry.kind, &entry.text);
    }

    /// Records something that the client did or noticed, as opposed to a message.
    pub fn event(&self, text: &str) {
        self.record(LogKind::Event, text);
    }

    pub(crate) fn record(&self, kind: LogKind, text: &str) {
        if let Some(visited) = &self.0.visited {
            return visited.record(kind, text);
        }
        if let Some(journal) = &self.0.journal {
            journal(self.entry(kind, self.excerpt(text, MAX_JOURNAL_ENTRY)));
        }
        self.pass_to_sink(kind, text);
        let visitors: Vec<_> = lock(&self.0.visitors).iter().filter_map(Weak::upgrade).collect();
        for visitor in visitors {
            Self(visitor).pass_to_sink(kind, text);
        }
    }

    fn entry(&self, kind: LogKind, text: String) -> LogEntry {
        LogEntry { micros: self.0.started.elapsed().as_micros() as u64, kind, text }
    }

    fn pass_to_sink(&self, kind: LogKind, text: &str) {
        let Some(sink) = &self.0.sink else { return };
        // The lock is held while the sink runs, so that entries arrive in the order of their times.
        let mut usage = lock(&self.0.usage);
        let emit = |kind, text| sink(self.entry(kind, text));
        if matches!(kind, LogKind::Stderr | LogKind::Stray) {
            usage.chatter += 1;
            if usage.chatter <= MAX_CHATTER {
                emit(kind, self.excerpt(text, 2_000));
            } else if usage.chatter == MAX_CHATTER + 1 {
                emit(LogKind::Event, format!("after {MAX_CHATTER} lines, the server's other output is left out"));
            }
        } else if usage.entries < MAX_ENTRIES && usage.bytes < MAX_BYTES {
            usage.entries += 1;
            usage.bytes += text.len();
            emit(kind, self.mask(text));
            if usage.entries == MAX_ENTRIES || usage.bytes >= MAX_BYTES {
                emit(LogKind::Event, "the log is full; further messages are left out".to_owned());
            }
        }
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        (self.0.mask)(text)
    }

    /// Returns the start of a server's text, masked and on one line.
    pub(crate) fn quote(&self, text: &str) -> String {
        text::visible_line(&self.excerpt(text.trim(), 300))
    }

    /// Masks `text`, and then shortens it to `limit`.
    pub(crate) fn excerpt(&self, text: &str, limit: usize) -> String {
        text::shorten(&self.mask(&text[..text.floor_char_boundary(MASKED_PREFIX)]), limit)
    }
}

/// How much of the sink's limits has been used.
#[derive(Default)]
struct SinkUsage {
    entries: usize,
    bytes: usize,
    chatter: usize,
}

/// A warning or a note about the server. Only one of each topic is kept.
struct ServerRemark {
    topic: &'static str,
    level: RemarkLevel,
    text: String,
    /// The remark has been taken for a report.
    is_told: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum RemarkLevel {
    Warning,
    Note,
}

#[cfg(test)]
impl Default for ConnectionLog {
    fn default() -> Self {
        Self::new(str::to_owned, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quotation_never_ends_in_part_of_a_secret() {
        let log = ConnectionLog::new(|text| text.replace("hunter2-hunter2", "***"), None);
        for padding in 280..300 {
            assert!(!log.quote(&format!("{}hunter2-hunter2 and more", "x".repeat(padding))).contains("hun"));
        }
    }

    #[test]
    fn a_few_large_messages_fill_the_log() {
        let (sender, entries) = std::sync::mpsc::channel();
        let log = ConnectionLog::new(str::to_owned, Some(Box::new(move |entry| sender.send(entry.text).unwrap())));
        for text in [" ".repeat(63_999_999).as_str(), "fits", "does not"] {
            log.event(text);
        }
        let later: Vec<_> = entries.try_iter().skip(1).collect();
        assert_eq!(later, ["fits", "the log is full; further messages are left out"]);
    }
}
