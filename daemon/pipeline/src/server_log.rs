//! The last of what passed on the daemon's connections to each of a workspace's servers. It is only in memory.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use echolot_common::now;
use echolot_mcp_client::LogSink;
use echolot_proto::inspect::watch::LoggedMessage;
use echolot_proto::inspect::{LogEntry, LogKind};
use echolot_proto::lock;
use tokio::sync::watch;

use crate::pool::ServerKey;

const MAX_ENTRIES: usize = 2_000;
const MAX_BYTES: usize = 1_000_000;

#[derive(Default)]
pub struct ServerLogs(Mutex<HashMap<String, Arc<watch::Sender<RecentMessages>>>>);

#[derive(Default)]
pub struct RecentMessages {
    entries: VecDeque<LoggedMessage>,
    bytes: usize,
    /// How many there have ever been.
    pub total: usize,
}

impl ServerLogs {
    pub fn sink(&self, place: ServerKey) -> LogSink {
        let ring = self.of(&place.server);
        Box::new(move |LogEntry { kind, text, .. }| {
            let entry = LoggedMessage { time: now(), environment: place.environment.clone(), kind, text };
            ring.send_modify(|ring| ring.push(entry));
        })
    }

    /// `text` is masked already.
    pub fn add_event(&self, place: ServerKey, text: String) {
        self.sink(place)(LogEntry { micros: 0, kind: LogKind::Event, text });
    }

    pub fn of(&self, server: &str) -> Arc<watch::Sender<RecentMessages>> {
        lock(&self.0).entry(server.to_owned()).or_default().clone()
    }
}

impl RecentMessages {
    fn push(&mut self, entry: LoggedMessage) {
        (self.bytes, self.total) = (self.bytes + entry.text.len(), self.total + 1);
        self.entries.push_back(entry);
        while self.entries.len() > MAX_ENTRIES || self.bytes > MAX_BYTES {
            self.bytes -= self.entries.pop_front().map_or(self.bytes, |oldest| oldest.text.len());
        }
    }

    pub fn last(&self, number: usize) -> Vec<LoggedMessage> {
        self.entries.iter().skip(self.entries.len().saturating_sub(number)).cloned().collect()
    }
}
