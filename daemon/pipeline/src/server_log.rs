//! The latest messages on the daemon's connections to each of a workspace's servers. They are kept in memory only.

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

/// The logs of one workspace's servers.
#[derive(Default)]
pub struct ServerLogs {
    by_server: Mutex<HashMap<String, Arc<watch::Sender<RecentMessages>>>>,
}

impl ServerLogs {
    /// A sink that adds a connection's entries to the log of its server.
    pub fn sink(&self, key: ServerKey) -> LogSink {
        let log = self.of(&key.server);
        Box::new(move |LogEntry { kind, text, .. }| {
            let entry = LoggedMessage { time: now(), environment: key.environment.clone(), kind, text };
            log.send_modify(|messages| messages.push(entry));
        })
    }

    /// Adds an event to a server's log. The caller has masked `text`.
    pub fn add_event(&self, key: ServerKey, text: String) {
        let sink = self.sink(key);
        sink(LogEntry { micros: 0, kind: LogKind::Event, text });
    }

    /// The log of `server`, which a reader can subscribe to.
    pub fn of(&self, server: &str) -> Arc<watch::Sender<RecentMessages>> {
        lock(&self.by_server).entry(server.to_owned()).or_default().clone()
    }
}

/// One server's log, which drops its oldest messages to stay within [`MAX_ENTRIES`] and [`MAX_BYTES`].
#[derive(Default)]
pub struct RecentMessages {
    entries: VecDeque<LoggedMessage>,
    bytes: usize,
    /// How many messages there have ever been, the dropped ones included.
    pub total: usize,
}

impl RecentMessages {
    fn push(&mut self, entry: LoggedMessage) {
        self.bytes += entry.text.len();
        self.total += 1;
        self.entries.push_back(entry);
        while self.entries.len() > MAX_ENTRIES || self.bytes > MAX_BYTES {
            match self.entries.pop_front() {
                Some(oldest) => self.bytes -= oldest.text.len(),
                None => self.bytes = 0,
            }
        }
    }

    /// The newest `count` messages, the oldest of them first.
    pub fn last(&self, count: usize) -> Vec<LoggedMessage> {
        let older = self.entries.len().saturating_sub(count);
        self.entries.iter().skip(older).cloned().collect()
    }
}
