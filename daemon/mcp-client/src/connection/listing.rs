//! Reads a server's lists page by page, and keeps them for as long as the server lets them be used.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use echolot_proto::inspect::check::Transport;
use echolot_proto::text::{self, count};
use serde_json::{Value, json};

use super::Connection;
use crate::transport::streamable::GetStreamState;
use crate::{ConnectionLog, FailureCause, ListKind, McpFailure, lock, param_headers, shape};

const MAX_PAGES: usize = 1_000;
const MAX_ITEMS: usize = 50_000;
const MAX_BYTES: usize = 64_000_000;
/// All pages of a list together may take this many timeouts.
const MAX_TIMEOUTS: u32 = 4;

/// One of a server's lists, as far as it could be read.
#[derive(Debug, Default)]
pub struct ServerListing {
    /// The well-formed items, as the server sent them.
    pub items: Vec<Value>,
    /// The other items, each with a sentence that names it and what is wrong.
    pub malformed: Vec<(Value, String)>,
    /// What stopped the listing. The pages before it are kept.
    pub failure: Option<McpFailure>,
    /// Paging was stopped at a limit, so there may be more.
    pub cut_short: bool,
    /// How long a stateless server lets the list be used: the shortest `ttlMs` of its pages.
    lifetime: Option<Duration>,
}

impl ServerListing {
    /// Yields the well-formed items, and then the others.
    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.items.iter().chain(self.malformed.iter().map(|(item, _)| item))
    }
}

/// The latest reading of each list.
pub(super) type ListingCache = Mutex<HashMap<ListKind, CachedListing>>;

#[derive(Clone)]
pub(super) struct CachedListing {
    listing: Arc<ServerListing>,
    read_at: Instant,
    /// The inbox's edition when the reading began. A later one means that the list may have changed.
    edition: u64,
}

pub(super) async fn read(connection: &Connection, kind: ListKind) -> ServerListing {
    let mut reader = PageReader {
        connection,
        kind,
        listing: ServerListing::default(),
        started: Instant::now(),
        seen_cursors: HashSet::new(),
        seen_items: HashSet::new(),
        bytes: 0,
    };
    reader.listing.failure = reader.read_pages().await.err();
    warn_of_shared_name(kind, &reader.listing.items, connection.log());
    reader.listing
}

pub(super) async fn read_and_cache(connection: &Connection, kind: ListKind) -> Arc<ServerListing> {
    let read_at = Instant::now();
    let edition = connection.link.inbox.edition();
    let listing = Arc::new(read(connection, kind).await);
    if listing.failure.is_none() {
        lock(&connection.lists).insert(kind, CachedListing { listing: listing.clone(), read_at, edition });
    }
    listing
}

/// Returns a list as it was last read, however long ago.
pub(super) fn last_read(connection: &Connection, kind: ListKind) -> Option<Arc<ServerListing>> {
    lock(&connection.lists).get(&kind).map(|cached| cached.listing.clone())
}

/// Returns a list that was read before, if the server has promised to say when it changes, or how long it holds.
pub(super) fn still_current(connection: &Connection, kind: ListKind) -> Option<Arc<ServerListing>> {
    let CachedListing { listing, read_at, edition } = lock(&connection.lists).get(&kind).cloned()?;
    let holds = if connection.is_stateless() {
        read_at.elapsed() < listing.lifetime?
    } else {
        let can_hear = connection.http_session().is_none_or(|session| session.stream_state() == GetStreamState::Open);
        can_hear && connection.greeting.capabilities[kind.capability()]["listChanged"] == true
    };
    (holds && edition == connection.link.inbox.edition()).then_some(listing)
}

fn warn_of_shared_name(kind: ListKind, items: &[Value], log: &ConnectionLog) {
    let mut seen = HashSet::new();
    let mut names = items.iter().filter_map(|item| item[kind.key()].as_str());
    if let Some(shared) = names.find(|name| !seen.insert(*name)) {
        let noun = kind.noun();
        let shared = log.quote(shared);
        log.warn(noun, || format!("Two different {noun}s are both called {shared}. Clients keep only one."));
    }
}

/// One reading of a list, with what it takes to notice a server that never ends it.
struct PageReader<'a> {
    connection: &'a Connection,
    kind: ListKind,
    listing: ServerListing,
    started: Instant,
    seen_cursors: HashSet<String>,
    /// The JSON text of each item so far.
    seen_items: HashSet<String>,
    bytes: usize,
}

impl PageReader<'_> {
    async fn read_pages(&mut self) -> Result<(), McpFailure> {
        let method = self.kind.method();
        let log = self.connection.log();
        let mut params = json!({});
        loop {
            let mut page = self.connection.request(method, params).await?;
            let lifetime = Duration::from_millis(page["ttlMs"].as_u64().unwrap_or(0));
            self.listing.lifetime = Some(self.listing.lifetime.map_or(lifetime, |shortest| shortest.min(lifetime)));
            for item in self.take_items(&mut page)? {
                self.add_item(item);
            }
            // An empty string is a cursor like any other.
            let cursor = page["nextCursor"].take();
            if cursor.is_null() {
                if let Some(key) = ["next_cursor", "cursor"].into_iter().find(|key| page[key].is_string()) {
                    log.warn(method, || {
                        format!("{method} has `{key}`. Clients know only nextCursor, and read one page.")
                    });
                }
                return Ok(());
            }
            if let Err(why) = self.admit_cursor(&cursor.to_string()) {
                log.warn(method, || {
                    format!(
                        "{method} {why}, so paging stopped. Leave nextCursor out on the last page, or clients loop."
                    )
                });
                return Ok(());
            }
            params = json!({"cursor": cursor});
        }
    }

    fn take_items(&self, page: &mut Value) -> Result<Vec<Value>, McpFailure> {
        let method = self.kind.method();
        let field = self.kind.field();
        let log = self.connection.log();
        match page.get_mut(field) {
            Some(Value::Array(items)) => Ok(std::mem::take(items)),
            // This is how Go writes an empty list.
            Some(Value::Null) => {
                log.warn("null-list", || format!("{method} gives null for an empty list. Most clients need []."));
                Ok(Vec::new())
            }
            _ => Err(McpFailure::new(
                FailureCause::Malformed,
                format!("The result of {method} has no list at $.{field}: {}", log.quote(&page.to_string())),
                format!("Answer with {{\"{field}\": […]}}."),
            )),
        }
    }

    fn add_item(&mut self, item: Value) {
        let method = self.kind.method();
        let noun = self.kind.noun();
        let log = self.connection.log();
        let text = item.to_string();
        self.bytes += text.len();
        if !self.seen_items.insert(text) {
            log.warn(self.kind.field(), || format!("{method} gave the same {noun} twice; it is listed once."));
        } else if let Some(flaw) = self.flaw_of(&item) {
            let name = match item[self.kind.key()].as_str() {
                Some(name) => log.quote(name),
                None => format!("number {}", self.seen_items.len()),
            };
            let sentence = format!("The {noun} {name} is malformed: {}.", log.quote(&flaw));
            self.listing.malformed.push((item, sentence));
        } else {
            self.listing.items.push(item);
        }
    }

    fn flaw_of(&self, item: &Value) -> Option<String> {
        if let Some(flaw) = shape::item_flaw(self.kind, item, self.connection.greeting.era) {
            return Some(flaw);
        }
        let is_stateless_http =
            self.connection.is_stateless() && self.connection.link.transport.kind() == Transport::Http;
        if self.kind == ListKind::Tools && is_stateless_http {
            return param_headers::mirrors(&item["inputSchema"]).err();
        }
        None
    }

    /// Counts the cursor of the next page. Fails with what the list does wrong, if that page is not to be read.
    fn admit_cursor(&mut self, cursor: &str) -> Result<(), String> {
        self.bytes += cursor.len();
        if !self.seen_cursors.insert(cursor.to_owned()) {
            return Err(format!("repeats the cursor {}", self.connection.log().quote(cursor)));
        }
        let pages = self.seen_cursors.len();
        if pages >= MAX_PAGES || self.seen_items.len() >= MAX_ITEMS || self.bytes >= MAX_BYTES {
            self.listing.cut_short = true;
            return Err(format!("goes on after {} and {}", count(pages, "page"), text::bytes(self.bytes as u64)));
        }
        if self.started.elapsed() > self.connection.link.options.timeout * MAX_TIMEOUTS {
            self.listing.cut_short = true;
            return Err(format!("goes on after {} s", self.started.elapsed().as_secs()));
        }
        Ok(())
    }
}
