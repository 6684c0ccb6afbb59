//! The last of what passed on the daemon's connections to each of a workspace's servers. It is only in memory.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use echolot_mcp_client::Sink;
use echolot_proto::Result;
use echolot_proto::inspect::watch::{LoggedMessage, ReadServerLog};
use echolot_proto::inspect::{LogEntry, LogKind};
use tokio::sync::watch;

use crate::send::mcp::Place;
use crate::{Person, lock};

const MAX_ENTRIES: usize = 2_000;
const MAX_BYTES: usize = 1_000_000;

#[derive(Default)]
pub(crate) struct ServerLogs(Mutex<HashMap<String, Arc<watch::Sender<Ring>>>>);

#[derive(Default)]
struct Ring {
    entries: VecDeque<LoggedMessage>,
    bytes: usize,
    /// How many there have ever been.
    total: usize,
}

impl ServerLogs {
    pub fn sink(&self, place: Place) -> Sink {
        let ring = self.of(&place.server);
        Box::new(move |LogEntry { kind, text, .. }| {
            let entry = LoggedMessage { time: crate::now(), environment: place.environment.clone(), kind, text };
            ring.send_modify(|ring| ring.push(entry));
        })
    }

    /// `text` is masked already.
    pub(super) fn add_event(&self, place: Place, text: String) {
        self.sink(place)(LogEntry { micros: 0, kind: LogKind::Event, text });
    }

    fn of(&self, server: &str) -> Arc<watch::Sender<Ring>> {
        lock(&self.0).entry(server.to_owned()).or_default().clone()
    }
}

impl Ring {
    fn push(&mut self, entry: LoggedMessage) {
        (self.bytes, self.total) = (self.bytes + entry.text.len(), self.total + 1);
        self.entries.push_back(entry);
        while self.entries.len() > MAX_ENTRIES || self.bytes > MAX_BYTES {
            self.bytes -= self.entries.pop_front().map_or(self.bytes, |oldest| oldest.text.len());
        }
    }

    fn last(&self, number: usize) -> Vec<LoggedMessage> {
        self.entries.iter().skip(self.entries.len().saturating_sub(number)).cloned().collect()
    }
}

impl Person {
    /// With `follow`, it ends only when `show` fails.
    pub async fn read_server_log<Shown: Future<Output = Result<()>>>(
        &self,
        order: ReadServerLog,
        show: impl Fn(LoggedMessage) -> Shown,
    ) -> Result<()> {
        let workspace = self.load(&order.workspace)?;
        let open = self.engine.open(&workspace.root);
        let mut ring = open.server_logs.of(&workspace.server(&order.server)?.value.slug).subscribe();
        let mut seen = ring.borrow().total.saturating_sub(order.limit);
        loop {
            let entries = {
                let ring = ring.borrow_and_update();
                ring.last(ring.total - std::mem::replace(&mut seen, ring.total))
            };
            // Again, since a value may have become a secret after it passed.
            let redactor = open.secrets.redactor();
            for entry in entries {
                show(LoggedMessage { text: redactor.text(&entry.text), ..entry }).await?;
            }
            if !order.follow || ring.changed().await.is_err() {
                return Ok(());
            }
        }
    }
}
