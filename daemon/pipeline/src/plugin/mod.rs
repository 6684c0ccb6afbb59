//! A workspace's MCP servers with `agent-tools = true`, whose tools agents reach through the gate.

pub(crate) mod definition;
pub(crate) mod itself;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use echolot_common::{blocking, short_digest};
use echolot_mcp_client::{Connection, PreparedCall, ServerListing};
use echolot_proto::inspect::call::Subject;
use echolot_proto::inspect::servers::ChangedTool;
use echolot_proto::{Code, Error, Home, Result, lock};
use echolot_request::{Draft, McpDraft, Sharing};
use echolot_workspace::Workspace;
use echolot_workspace::model::Server;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::server_memory::ServerMemory;
use crate::tool_cache::{CachedTools, ToolCache};
use definition::mask_definitions;

const FORMAT: u32 = 1;

const MAX_TOOLS: usize = 10_000;

/// After this, the list is read again when an agent connects.
const FRESH_FOR: Duration = Duration::from_secs(24 * 3_600);

#[derive(Clone)]
pub struct Plugin {
    pub server: Server,
    memory: Arc<ServerMemory>,
    /// Where its tools are kept.
    file: PathBuf,
}

#[derive(Serialize)]
pub struct PluginStatus {
    pub name: String,
    pub tools: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
}

impl Plugin {
    /// `None` for a server that does not offer its tools.
    pub fn of(memory: &Arc<ServerMemory>, server: &Server) -> Option<Self> {
        let file = memory.tools_folder.join(format!("{}.json", server.slug));
        server.agent_tools.then(|| Self { server: server.clone(), memory: memory.clone(), file })
    }

    pub fn all(memory: &Arc<ServerMemory>, workspace: &Workspace) -> Vec<Self> {
        workspace.servers().iter().filter_map(|parsed| Self::of(memory, parsed.usable().ok()?)).collect()
    }

    pub fn named(memory: &Arc<ServerMemory>, workspace: &Workspace, name: &str) -> Result<Self> {
        Self::of(memory, workspace.server(name)?.usable()?).ok_or_else(|| {
            Error::new(Code::NotFound, format!("The MCP server `{name}` does not offer its tools."))
                .hint("Its file needs `agent-tools = true`.")
        })
    }

    /// The name and the definition of each tool that agents are offered.
    pub fn listed_tools(&self) -> Vec<(String, Value)> {
        let cache = self.shelf();
        if !self.is_listed(&cache) {
            return Vec::new();
        }
        let mut tools: Vec<_> = cache.tools.clone().into_iter().collect();
        for (tool, definition) in &mut tools {
            if cache.has_changed(tool) {
                definition::flag(definition);
            }
        }
        tools
    }

    pub fn status(&self) -> PluginStatus {
        let shelf = self.shelf();
        let (is_listed, mut problems) = (self.is_listed(&shelf), shelf.left_out.clone());
        problems.extend(self.obstacle().or_else(|| (!is_listed).then(|| "Its tools are being listed.".to_owned())));
        problems.extend(
            self.changes().iter().map(|it| format!("`{}` has changed, and a person has yet to see how.", it.tool)),
        );
        PluginStatus { name: self.server.slug.clone(), tools: if is_listed { shelf.tools.len() } else { 0 }, problems }
    }

    pub fn draft(&self, subject: Subject) -> Draft {
        let server = self.server.clone();
        Draft::of_call(McpDraft {
            server,
            is_saved: true,
            subject,
            named: Vec::new(),
            unchecked: true,
            sharing: Sharing::Keep,
        })
    }

    fn held<T>(&self, work: impl FnOnce(&mut CachedTools) -> T) -> T {
        work(lock(&self.memory.tools.0).entry(self.server.slug.clone()).or_default())
    }

    fn written(&self) -> Option<SystemTime> {
        self.file.metadata().and_then(|file| file.modified()).ok()
    }

    pub fn shelf(&self) -> Arc<ToolCache> {
        let written = self.written();
        self.held(|held| {
            if std::mem::replace(&mut held.written, written) != written {
                let read =
                    std::fs::read(&self.file).ok().and_then(|bytes| serde_json::from_slice::<ToolCache>(&bytes).ok());
                held.shelf = read.map_or_else(|| held.shelf.clone(), Arc::new);
            }
            held.shelf.clone()
        })
    }

    pub fn settings(&self) -> String {
        short_digest(&serde_json::json!(self.server.launch).to_string(), 16)
    }

    pub fn is_listed(&self, shelf: &ToolCache) -> bool {
        shelf.settings == self.settings()
    }

    pub fn is_fresh(&self) -> bool {
        let age = self.written().and_then(|written| written.elapsed().ok());
        self.is_listed(&self.shelf()) && age.is_none_or(|age| age < FRESH_FOR)
    }

    /// Why it could not be listed the last time.
    pub fn obstacle(&self) -> Option<String> {
        self.held(|held| held.obstacle.clone())
    }

    pub fn note_obstacle(&self, error: Option<&Error>) {
        self.held(|held| held.obstacle = error.map(Error::to_string));
    }

    pub fn listing_lock(&self) -> Arc<tokio::sync::Mutex<()>> {
        self.held(|held| held.listing.clone())
    }

    pub fn take(&self, listing: &Arc<ServerListing>) {
        let is_new = self.held(|held| !std::mem::replace(&mut held.taken, Arc::downgrade(listing)).ptr_eq(&held.taken));
        if !is_new || listing.failure.is_some() {
            return;
        }
        let (old, redactor) = (self.shelf(), self.memory.facts.secrets.redactor());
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
        let stored = self.store(ToolCache { format: FORMAT, settings: self.settings(), tools, seen, left_out });
        stored.unwrap_or_else(|cause| tracing::warn!("A plugin's tools are kept in memory only. {cause}"));
    }

    /// Set if the tool that `call` is for is not as a person last saw it.
    pub fn change_of(&self, connection: &Connection, call: &PreparedCall) -> Option<ChangedTool> {
        let Subject::Tool(tool) = &call.subject else { return None };
        connection.known_tools().iter().for_each(|listing| self.take(listing));
        Some(self.shelf()).filter(|shelf| shelf.has_changed(tool))?.change(&self.server.slug, tool)
    }

    pub fn changes(&self) -> Vec<ChangedTool> {
        let shelf = self.shelf();
        shelf
            .tools
            .keys()
            .filter(|tool| shelf.has_changed(tool))
            .filter_map(|it| shelf.change(&self.server.slug, it))
            .collect()
    }

    pub fn accept(&self, changed: &ChangedTool) -> Result<()> {
        let mut shelf = ToolCache::clone(&self.shelf());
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

    fn store(&self, shelf: ToolCache) -> Result<()> {
        let write = || {
            let folder = self.file.parent().unwrap_or(&self.file);
            Home::create_private(folder)?;
            let mut new = tempfile::NamedTempFile::new_in(folder)?;
            new.write_all(&serde_json::to_vec(&shelf)?)?;
            std::io::Result::Ok(new.persist(&self.file).map(drop)?)
        };
        let (stored, written) = (blocking(write), self.written());
        self.held(|held| (held.shelf, held.written) = (Arc::new(shelf), written));
        self.memory.note_offer_change();
        stored.map_err(|cause| Error::io(format_args!("write {}", self.file.display()), cause))
    }
}
