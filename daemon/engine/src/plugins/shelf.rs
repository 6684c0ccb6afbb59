//! A plugin's tools on disk, so that listing them needs no connection, and so that a change shows.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, SystemTime};

use echolot_mcp_client::{Connection, Listing, Prepared};
use echolot_proto::inspect::call::Subject;
use echolot_proto::inspect::servers::ChangedTool;
use echolot_proto::{Code, Error, Home, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Plugin, definition};
use crate::{blocking, digest, lock, mask_definitions};

const FORMAT: u32 = 1;
const MAX_TOOLS: usize = 10_000;
/// After this, the list is read again when an agent connects.
const FRESH_FOR: Duration = Duration::from_secs(24 * 3_600);

/// By slug.
#[derive(Default)]
pub(crate) struct Shelves(Mutex<HashMap<String, Held>>);

#[derive(Default)]
struct Held {
    shelf: Arc<Shelf>,
    /// When its file was written. Another process may do that too.
    written: Option<SystemTime>,
    taken: Weak<Listing>,
    obstacle: Option<String>,
    listing: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Shelf {
    format: u32,
    /// A digest of the settings that the server was reached with.
    settings: String,
    pub tools: Map<String, Value>,
    /// Each tool as it was first listed, or as a person last saw it. One that is gone stays, since it may come back.
    seen: Map<String, Value>,
    /// A sentence for each tool that cannot be listed.
    pub left_out: Vec<String>,
}

impl Shelf {
    pub fn has_changed(&self, tool: &str) -> bool {
        self.tools.get(tool).is_some_and(|now| self.seen.get(tool) != Some(now))
    }

    fn change(&self, server: &str, tool: &str) -> Option<ChangedTool> {
        let [before, now] =
            [self.seen.get(tool), self.tools.get(tool)].map(|it| format!("{:#}\n", it.unwrap_or_default()));
        self.has_changed(tool).then(|| ChangedTool {
            server: server.to_owned(),
            tool: tool.to_owned(),
            difference: similar::TextDiff::from_lines(&before, &now).unified_diff().header("before", "now").to_string(),
            digest: digest(&now, 16),
        })
    }
}

impl Plugin {
    fn held<T>(&self, work: impl FnOnce(&mut Held) -> T) -> T {
        work(lock(&self.open.plugins.0).entry(self.server.slug.clone()).or_default())
    }

    fn written(&self) -> Option<SystemTime> {
        self.file.metadata().and_then(|file| file.modified()).ok()
    }

    pub(super) fn shelf(&self) -> Arc<Shelf> {
        let written = self.written();
        self.held(|held| {
            if std::mem::replace(&mut held.written, written) != written {
                let read =
                    std::fs::read(&self.file).ok().and_then(|bytes| serde_json::from_slice::<Shelf>(&bytes).ok());
                held.shelf = read.map_or_else(|| held.shelf.clone(), Arc::new);
            }
            held.shelf.clone()
        })
    }

    pub(super) fn settings(&self) -> String {
        digest(&serde_json::json!(self.server.launch).to_string(), 16)
    }

    pub(super) fn is_listed(&self, shelf: &Shelf) -> bool {
        shelf.settings == self.settings()
    }

    pub(super) fn is_fresh(&self) -> bool {
        let age = self.written().and_then(|written| written.elapsed().ok());
        self.is_listed(&self.shelf()) && age.is_none_or(|age| age < FRESH_FOR)
    }

    /// Why it could not be listed the last time.
    pub(super) fn obstacle(&self) -> Option<String> {
        self.held(|held| held.obstacle.clone())
    }

    pub(super) fn note_obstacle(&self, error: Option<&Error>) {
        self.held(|held| held.obstacle = error.map(Error::to_string));
    }

    pub(super) fn listing_lock(&self) -> Arc<tokio::sync::Mutex<()>> {
        self.held(|held| held.listing.clone())
    }

    pub(super) fn take(&self, listing: &Arc<Listing>) {
        let is_new = self.held(|held| !std::mem::replace(&mut held.taken, Arc::downgrade(listing)).ptr_eq(&held.taken));
        if !is_new || listing.failure.is_some() {
            return;
        }
        let (old, redactor) = (self.shelf(), self.open.secrets.redactor());
        let mut left_out: Vec<_> = listing.malformed.iter().map(|(_, why)| why.clone()).collect();
        let mut tools = Map::new();
        for tool in listing.items.iter().take(MAX_TOOLS) {
            let (Some(name), mut tidied) = (tool["name"].as_str(), definition::tidy(tool)) else { continue };
            if old.tools.get(name) != Some(&tidied) {
                mask_definitions([&mut tidied], &redactor);
                if let Some(flaw) = definition::flaw(&tidied) {
                    left_out.push(format!("The tool `{name}` is left out: {flaw}."));
                    continue;
                }
            }
            if !redactor.finds_secret(name.as_bytes()) {
                tools.entry(name).or_insert(tidied);
            }
        }
        left_out
            .extend((listing.items.len() > MAX_TOOLS).then(|| format!("Only its first {MAX_TOOLS} tools are listed.")));
        let left_out: Vec<_> = left_out.iter().take(20).map(|sentence| redactor.text(sentence)).collect();
        if tools == old.tools && left_out == old.left_out && self.is_fresh() {
            return;
        }
        let mut seen = old.seen.clone();
        tools.iter().for_each(|(name, definition)| _ = seen.entry(name).or_insert_with(|| definition.clone()));
        let stored = self.store(Shelf { format: FORMAT, settings: self.settings(), tools, seen, left_out });
        stored.unwrap_or_else(|cause| tracing::warn!("A plugin's tools are kept in memory only. {cause}"));
    }

    /// Set if the tool that `call` is for is not as a person last saw it.
    pub fn change_of(&self, connection: &Connection, call: &Prepared) -> Option<ChangedTool> {
        let Subject::Tool(tool) = &call.subject else { return None };
        connection.known_tools().iter().for_each(|listing| self.take(listing));
        Some(self.shelf()).filter(|shelf| shelf.has_changed(tool))?.change(&self.server.slug, tool)
    }

    pub(super) fn changes(&self) -> Vec<ChangedTool> {
        let shelf = self.shelf();
        shelf
            .tools
            .keys()
            .filter(|tool| shelf.has_changed(tool))
            .filter_map(|it| shelf.change(&self.server.slug, it))
            .collect()
    }

    pub fn accept(&self, changed: &ChangedTool) -> Result<()> {
        let mut shelf = Shelf::clone(&self.shelf());
        match shelf.change(&self.server.slug, &changed.tool) {
            None => Ok(()),
            Some(now) if now.digest == changed.digest => {
                shelf.seen.insert(now.tool, shelf.tools[&changed.tool].clone());
                self.store(shelf)
            }
            Some(_) => Err(Error::new(Code::Conflict, format!("`{}` changed again while it was shown.", changed.tool))
                .hint("Review it again.")),
        }
    }

    fn store(&self, shelf: Shelf) -> Result<()> {
        let write = || {
            let folder = self.file.parent().unwrap_or(&self.file);
            Home::create_private(folder)?;
            let mut new = tempfile::NamedTempFile::new_in(folder)?;
            new.write_all(&serde_json::to_vec(&shelf)?)?;
            std::io::Result::Ok(new.persist(&self.file).map(drop)?)
        };
        let (stored, written) = (blocking(write), self.written());
        self.held(|held| (held.shelf, held.written) = (Arc::new(shelf), written));
        self.open.offers.note_change();
        stored.map_err(|cause| Error::io(format_args!("write {}", self.file.display()), cause))
    }
}
