//! Reads a server's lists, page by page.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use echolot_proto::inspect::check::Transport;
use echolot_proto::text::{self, count};
use serde_json::{Value, json};

use crate::transport::streamable::OwnStream;
use crate::{Cause, Connection, Failure, lock, param_headers, shape};

const MAX_PAGES: usize = 1_000;
const MAX_ITEMS: usize = 50_000;
const MAX_BYTES: usize = 64_000_000;
/// All pages of a list together may take this many timeouts.
const MAX_TIMEOUTS: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Tools,
    Resources,
    ResourceTemplates,
    Prompts,
}

impl Kind {
    pub(crate) const ALL: [Self; 4] = [Self::Tools, Self::Resources, Self::ResourceTemplates, Self::Prompts];

    pub(crate) fn capability(self) -> &'static str {
        ["tools", "resources", "resources", "prompts"][self as usize]
    }

    pub(crate) fn method(self) -> &'static str {
        ["tools/list", "resources/list", "resources/templates/list", "prompts/list"][self as usize]
    }

    pub(crate) fn noun(self) -> &'static str {
        ["tool", "resource", "resource template", "prompt"][self as usize]
    }

    /// The result's field that holds the items.
    fn field(self) -> &'static str {
        ["tools", "resources", "resourceTemplates", "prompts"][self as usize]
    }

    /// The item's field that tells it from the others.
    pub(crate) fn key(self) -> &'static str {
        ["name", "uri", "uriTemplate", "name"][self as usize]
    }
}

#[derive(Debug, Default)]
pub struct Listing {
    /// As the server sent them.
    pub items: Vec<Value>,
    /// Each with a sentence that names it and what is wrong.
    pub malformed: Vec<(Value, String)>,
    /// What stopped the listing. The pages before it are kept.
    pub failure: Option<Failure>,
    /// Paging was stopped at a limit, so there may be more.
    pub cut_short: bool,
    /// How long a stateless server lets it be used: the shortest `ttlMs` of its pages.
    lifetime: Option<Duration>,
}

/// The latest reading of each list, with its time and the inbox's edition at its start.
pub(crate) type Remembered = Mutex<HashMap<Kind, (Arc<Listing>, Instant, u64)>>;

impl Listing {
    /// The well-formed items and the others.
    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.items.iter().chain(self.malformed.iter().map(|(item, _)| item))
    }
}

impl Connection {
    /// A list that was read before, if the server has promised to say when it changes, or how long it holds.
    pub(crate) fn remembered(&self, kind: Kind) -> Option<Arc<Listing>> {
        let (listing, read, edition) = lock(&self.lists).get(&kind).cloned()?;
        let holds = if self.is_stateless() {
            read.elapsed() < listing.lifetime?
        } else {
            let can_hear = self.http_session().is_none_or(|it| it.own_stream() == OwnStream::Open);
            can_hear && self.greeting.capabilities[kind.capability()]["listChanged"] == true
        };
        (holds && edition == self.link.inbox.edition()).then_some(listing)
    }

    pub(crate) async fn list_and_remember(&self, kind: Kind) -> Arc<Listing> {
        let (read, edition) = (Instant::now(), self.link.inbox.edition());
        let listing = Arc::new(self.list(kind).await);
        if listing.failure.is_none() {
            lock(&self.lists).insert(kind, (listing.clone(), read, edition));
        }
        listing
    }

    pub async fn list(&self, kind: Kind) -> Listing {
        let mut listing = Listing::default();
        listing.failure = self.read_pages(kind, &mut listing).await.err();
        let mut keys = HashSet::new();
        if let Some(twice) =
            listing.items.iter().filter_map(|item| item[kind.key()].as_str()).find(|key| !keys.insert(*key))
        {
            let (noun, twice) = (kind.noun(), self.log().quote(twice));
            self.log().warn(noun, || format!("Two different {noun}s are both called {twice}. Clients keep only one."));
        }
        listing
    }

    async fn read_pages(&self, kind: Kind, listing: &mut Listing) -> Result<(), Failure> {
        let (method, log, started) = (kind.method(), self.log(), Instant::now());
        let (mut cursors, mut seen, mut bytes, mut params) = (HashSet::new(), HashSet::new(), 0, json!({}));
        loop {
            let mut page = self.request(method, params).await?;
            let lifetime = Duration::from_millis(page["ttlMs"].as_u64().unwrap_or(0));
            listing.lifetime = Some(listing.lifetime.map_or(lifetime, |shortest| shortest.min(lifetime)));
            for item in self.take_items(kind, &mut page)? {
                let text = item.to_string();
                bytes += text.len();
                if !seen.insert(text) {
                    log.warn(kind.field(), || {
                        format!("{method} gave the same {} twice; it is listed once.", kind.noun())
                    });
                } else if let Some(flaw) = self.flaw(kind, &item) {
                    let name = item[kind.key()]
                        .as_str()
                        .map_or_else(|| format!("number {}", seen.len()), |name| log.quote(name));
                    listing
                        .malformed
                        .push((item, format!("The {} {name} is malformed: {}.", kind.noun(), log.quote(&flaw))));
                } else {
                    listing.items.push(item);
                }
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
            bytes += cursor.to_string().len();
            let stop = if !cursors.insert(cursor.to_string()) {
                format!("repeats the cursor {}", log.quote(&cursor.to_string()))
            } else if cursors.len() >= MAX_PAGES || seen.len() >= MAX_ITEMS || bytes >= MAX_BYTES {
                listing.cut_short = true;
                format!("goes on after {} and {}", count(cursors.len(), "page"), text::bytes(bytes as u64))
            } else if started.elapsed() > self.link.options.timeout * MAX_TIMEOUTS {
                listing.cut_short = true;
                format!("goes on after {} s", started.elapsed().as_secs())
            } else {
                params = json!({"cursor": cursor});
                continue;
            };
            log.warn(method, || {
                format!("{method} {stop}, so paging stopped. Leave nextCursor out on the last page, or clients loop.")
            });
            return Ok(());
        }
    }

    fn take_items(&self, kind: Kind, page: &mut Value) -> Result<Vec<Value>, Failure> {
        let (method, field) = (kind.method(), kind.field());
        match page.get_mut(field) {
            Some(Value::Array(items)) => Ok(std::mem::take(items)),
            // How Go writes an empty list.
            Some(Value::Null) => {
                self.log()
                    .warn("null-list", || format!("{method} gives null for an empty list. Most clients need []."));
                Ok(Vec::new())
            }
            _ => Err(Failure::new(
                Cause::Malformed,
                format!("The result of {method} has no list at $.{field}: {}", self.log().quote(&page.to_string())),
                format!("Answer with {{\"{field}\": […]}}."),
            )),
        }
    }

    fn flaw(&self, kind: Kind, item: &Value) -> Option<String> {
        let mirrors_headers =
            kind == Kind::Tools && self.is_stateless() && self.link.transport.kind() == Transport::Http;
        shape::item_flaw(kind, item, self.greeting.era)
            .or_else(|| mirrors_headers.then(|| param_headers::mirrors(&item["inputSchema"]).err())?)
    }
}
