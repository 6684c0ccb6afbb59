use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use echolot_proto::inspect::{LogEntry, LogKind};
use echolot_proto::text;

use crate::lock;

const MAX_ENTRIES: usize = 20_000;
const MAX_BYTES: usize = 64_000_000;
/// For stderr and for stray output, so that a flood of either leaves room for the messages.
const MAX_CHATTER: usize = 2_000;
/// How much text is masked before a quotation is cut from its start. No credential is that long.
const MASKED_PREFIX: usize = 16_384;
const MAX_JOURNAL_ENTRY: usize = 8_000;

/// What happened on a connection: the message log, and remarks about the server.
///
/// A connection that outlasts a command has a [`Log::lasting`], and each command a [`Log::visit`] to that.
#[derive(Clone)]
pub struct Log(Arc<Shared>);

type Mask = Arc<dyn Fn(&str) -> String + Send + Sync>;
pub type Sink = Box<dyn Fn(LogEntry) + Send + Sync>;

struct Shared {
    started: Instant,
    mask: Mask,
    /// Gets whole messages, up to the limits.
    sink: Option<Sink>,
    /// Gets the start of every entry, without end.
    journal: Option<Sink>,
    visited: Option<Log>,
    visitors: Mutex<Vec<Weak<Shared>>>,
    spent: Mutex<Spent>,
    remarks: Mutex<Vec<Remark>>,
}

#[derive(Default)]
struct Spent {
    entries: usize,
    bytes: usize,
    chatter: usize,
}

struct Remark {
    topic: &'static str,
    warning: bool,
    text: String,
    is_told: bool,
}

impl Log {
    /// `mask` hides credentials. It runs here because it must see a text before that is cut.
    pub fn new(mask: impl Fn(&str) -> String + Send + Sync + 'static, sink: Option<Sink>) -> Self {
        Self::with(Arc::new(mask), sink, None, None)
    }

    pub fn lasting(mask: impl Fn(&str) -> String + Send + Sync + 'static, journal: Option<Sink>) -> Self {
        Self::with(Arc::new(mask), None, journal, None)
    }

    /// A log that hears what this one does for as long as it is kept, and has its own remarks besides.
    pub fn visit(&self, sink: Option<Sink>) -> Self {
        let visitor = Self::with(self.0.mask.clone(), sink, None, Some(self.clone()));
        let mut visitors = lock(&self.0.visitors);
        visitors.retain(|earlier| earlier.strong_count() > 0);
        visitors.extend(visitor.0.sink.is_some().then(|| Arc::downgrade(&visitor.0)));
        visitor
    }

    fn with(mask: Mask, sink: Option<Sink>, journal: Option<Sink>, visited: Option<Self>) -> Self {
        let (visitors, spent, remarks) = Default::default();
        Self(Arc::new(Shared { started: Instant::now(), mask, sink, journal, visited, visitors, spent, remarks }))
    }

    /// Makes the connection's remarks new again: a check shows all that is wrong, also for the second time.
    pub(crate) fn recall(&self) {
        self.0.visited.iter().for_each(|log| lock(&log.0.remarks).iter_mut().for_each(|it| it.is_told = false));
    }

    /// The warnings since this was last called.
    pub fn take_warnings(&self) -> Vec<String> {
        self.take(true)
    }

    pub(crate) fn take_notes(&self) -> Vec<String> {
        self.take(false)
    }

    fn take(&self, warning: bool) -> Vec<String> {
        let mut taken: Vec<(&str, String)> = Vec::new();
        for log in self.0.visited.iter().chain([self]) {
            for remark in lock(&log.0.remarks).iter_mut().filter(|it| it.warning == warning && !it.is_told) {
                remark.is_told = true;
                if taken.iter().all(|(topic, _)| *topic != remark.topic) {
                    taken.push((remark.topic, remark.text.clone()));
                }
            }
        }
        taken.into_iter().map(|(_, text)| text).collect()
    }

    /// Keeps the first warning of each topic.
    pub(crate) fn warn(&self, topic: &'static str, text: impl FnOnce() -> String) {
        self.remark(topic, true, text);
    }

    pub(crate) fn note(&self, topic: &'static str, text: impl FnOnce() -> String) {
        self.remark(topic, false, text);
    }

    fn remark(&self, topic: &'static str, warning: bool, text: impl FnOnce() -> String) {
        let mut remarks = lock(&self.0.remarks);
        if remarks.iter().all(|remark| remark.topic != topic || remark.is_told) {
            remarks.retain(|remark| remark.topic != topic);
            remarks.push(Remark { topic, warning, text: text(), is_told: false });
        }
    }

    pub(crate) fn is_recording(&self) -> bool {
        let Shared { sink, journal, visited, visitors, .. } = &*self.0;
        let is_heard = sink.is_some() || journal.is_some() || !lock(visitors).is_empty();
        is_heard || visited.as_ref().is_some_and(Self::is_recording)
    }

    /// Takes an entry of another log, with this one's time.
    pub fn pass_on(&self, entry: &LogEntry) {
        self.record(entry.kind, &entry.text);
    }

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
        visitors.into_iter().for_each(|visitor| Self(visitor).pass_to_sink(kind, text));
    }

    fn entry(&self, kind: LogKind, text: String) -> LogEntry {
        LogEntry { micros: self.0.started.elapsed().as_micros() as u64, kind, text }
    }

    fn pass_to_sink(&self, kind: LogKind, text: &str) {
        let Some(sink) = &self.0.sink else { return };
        // Held while the sink runs, so that entries arrive in the order of their times.
        let mut spent = lock(&self.0.spent);
        let emit = |kind, text| sink(self.entry(kind, text));
        if matches!(kind, LogKind::Stderr | LogKind::Stray) {
            spent.chatter += 1;
            if spent.chatter <= MAX_CHATTER {
                emit(kind, self.excerpt(text, 2_000));
            } else if spent.chatter == MAX_CHATTER + 1 {
                emit(LogKind::Event, format!("after {MAX_CHATTER} lines, the server's other output is left out"));
            }
        } else if spent.entries < MAX_ENTRIES && spent.bytes < MAX_BYTES {
            spent.entries += 1;
            spent.bytes += text.len();
            emit(kind, self.mask(text));
            if spent.entries == MAX_ENTRIES || spent.bytes >= MAX_BYTES {
                emit(LogKind::Event, "the log is full; further messages are left out".to_owned());
            }
        }
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        (self.0.mask)(text)
    }

    /// The start of a server's text, masked and on one line.
    pub(crate) fn quote(&self, text: &str) -> String {
        text::visible_line(&self.excerpt(text.trim(), 300))
    }

    pub(crate) fn excerpt(&self, text: &str, limit: usize) -> String {
        text::shorten(&self.mask(&text[..text.floor_char_boundary(MASKED_PREFIX)]), limit)
    }
}

#[cfg(test)]
impl Default for Log {
    fn default() -> Self {
        Self::new(str::to_owned, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quotation_never_ends_in_part_of_a_secret() {
        let log = Log::new(|text| text.replace("hunter2-hunter2", "***"), None);
        for padding in 280..300 {
            assert!(!log.quote(&format!("{}hunter2-hunter2 and more", "x".repeat(padding))).contains("hun"));
        }
    }

    #[test]
    fn a_few_large_messages_fill_the_log() {
        let (sender, entries) = std::sync::mpsc::channel();
        let log = Log::new(str::to_owned, Some(Box::new(move |entry| sender.send(entry.text).unwrap())));
        for text in [" ".repeat(63_999_999).as_str(), "fits", "does not"] {
            log.event(text);
        }
        let later: Vec<_> = entries.try_iter().skip(1).collect();
        assert_eq!(later, ["fits", "the log is full; further messages are left out"]);
    }
}
