use std::sync::{Arc, Mutex};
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

/// What happened on a connection: the message log, and remarks about the server.
#[derive(Clone)]
pub struct Log(Arc<Shared>);

type Mask = Box<dyn Fn(&str) -> String + Send + Sync>;
pub type Sink = Box<dyn Fn(LogEntry) + Send + Sync>;

struct Shared {
    started: Instant,
    mask: Mask,
    sink: Option<Sink>,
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
}

impl Log {
    /// `mask` hides credentials. It runs here because it must see a text before that is cut.
    pub fn new(mask: impl Fn(&str) -> String + Send + Sync + 'static, sink: Option<Sink>) -> Self {
        let (spent, remarks) = Default::default();
        Self(Arc::new(Shared { started: Instant::now(), mask: Box::new(mask), sink, spent, remarks }))
    }

    /// The warnings since this was last called.
    pub fn take_warnings(&self) -> Vec<String> {
        self.take(true)
    }

    pub(crate) fn take_notes(&self) -> Vec<String> {
        self.take(false)
    }

    fn take(&self, warning: bool) -> Vec<String> {
        lock(&self.0.remarks).extract_if(.., |remark| remark.warning == warning).map(|remark| remark.text).collect()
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
        if remarks.iter().all(|remark| remark.topic != topic) {
            remarks.push(Remark { topic, warning, text: text() });
        }
    }

    pub(crate) fn is_recording(&self) -> bool {
        self.0.sink.is_some()
    }

    pub(crate) fn event(&self, text: &str) {
        self.record(LogKind::Event, text);
    }

    pub(crate) fn record(&self, kind: LogKind, text: &str) {
        let Some(sink) = &self.0.sink else { return };
        // Held while the sink runs, so that entries arrive in the order of their times.
        let mut spent = lock(&self.0.spent);
        let emit = |kind, text| sink(LogEntry { micros: self.0.started.elapsed().as_micros() as u64, kind, text });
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

    fn excerpt(&self, text: &str, limit: usize) -> String {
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
}
