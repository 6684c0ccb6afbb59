//! A workspace's MCP servers with `agent-tools = true`, whose tools are offered to agents.

mod cache_file;
pub mod definition;
pub mod itself;
mod kept;
mod listing;
mod mending;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use echolot_common::{blocking, short_digest};
use echolot_mcp_client::{Connection, ListKind, PreparedCall, ServerGreeting, ServerListing};
use echolot_proto::inspect::call::Subject;
use echolot_proto::inspect::servers::ChangedTool;
use echolot_proto::{Code, Error, Result};
use echolot_request::{Draft, McpDraft, Sharing};
use echolot_workspace::model::Server;
use echolot_workspace::{Workspace, names_target};
use serde::Serialize;
use serde_json::Value;

use crate::server_memory::ServerMemory;
use crate::tool_cache::{CachedTools, ToolCache};
pub use kept::KeptPlugins;
pub use listing::failure_of;
use listing::{UsableTools, offers_of, seen_tools, usable_instructions, usable_tools};

/// Tools that were cached longer ago than this are listed again when an agent connects.
const FRESH_FOR: Duration = Duration::from_secs(24 * 3_600);

/// How long a tool's call may take, unless the server's file says otherwise.
const CALL_TIMEOUT: Duration = Duration::from_secs(600);

/// A server that offers its tools to agents, with access to the cache of those tools.
#[derive(Clone)]
pub struct Plugin {
    pub server: Server,
    memory: Arc<ServerMemory>,
    /// The file in which the plugin's tools are cached.
    file: PathBuf,
}

/// What an agent is told about the state of a plugin.
#[derive(Serialize)]
pub struct PluginStatus {
    pub name: String,
    /// How many tools the plugin offers.
    pub tools: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
}

impl Plugin {
    /// `server` as a plugin, or `None` if it does not offer its tools.
    pub fn of(memory: &Arc<ServerMemory>, server: &Server) -> Option<Self> {
        if !server.agent_tools {
            return None;
        }
        let file = memory.tools_folder.join(format!("{}.json", server.slug));
        Some(Self { server: server.clone(), memory: memory.clone(), file })
    }

    /// The plugins of `workspace`, without those whose file is broken.
    pub fn all(memory: &Arc<ServerMemory>, workspace: &Workspace) -> Vec<Self> {
        workspace.servers().iter().filter_map(|parsed| Self::of(memory, parsed.usable().ok()?)).collect()
    }

    /// The plugin `name`. This fails if no such server is usable, or if it does not offer its tools.
    pub fn named(memory: &Arc<ServerMemory>, workspace: &Workspace, name: &str) -> Result<Self> {
        Self::of(memory, workspace.server(name)?.usable()?).ok_or_else(|| {
            Error::new(Code::NotFound, format!("The MCP server `{name}` does not offer its tools."))
                .hint("Its file needs `agent-tools = true`.")
        })
    }

    /// The name and the definition of each tool that agents are offered.
    pub fn listed_tools(&self) -> Vec<(String, Value)> {
        let cache = self.tool_cache();
        if !self.is_listed(&cache) {
            return Vec::new();
        }
        let mut tools: Vec<_> = cache.tools.clone().into_iter().collect();
        tools.retain(|(tool, _)| self.offers_tool(tool));
        for (tool, definition) in &mut tools {
            if cache.has_changed(tool) {
                definition::mark_as_changed(definition);
            }
        }
        tools
    }

    fn offers_tool(&self, tool: &str) -> bool {
        self.server.only_tools.as_ref().is_none_or(|globs| globs.iter().any(|glob| names_target(glob, tool)))
    }

    /// Whether the server has declared a capability, such as `prompts`, when it was last listed.
    pub fn declares(&self, capability: &str) -> bool {
        let cache = self.tool_cache();
        self.is_listed(&cache) && cache.capabilities[capability].is_object()
    }

    pub fn status(&self) -> PluginStatus {
        let cache = self.tool_cache();
        let is_listed = self.is_listed(&cache);
        let mut problems = cache.left_out.clone();
        if let Some(obstacle) = self.obstacle() {
            problems.push(obstacle);
        } else if !is_listed {
            problems.push("Its tools are being listed.".to_owned());
        }
        for changed in self.changes() {
            problems.push(format!("`{}` is new or has changed, and a person has yet to see it.", changed.tool));
        }
        let tools = cache.tools.keys().filter(|tool| is_listed && self.offers_tool(tool)).count();
        let instructions = cache.instructions.clone().filter(|_| is_listed);
        PluginStatus { name: self.server.slug.clone(), tools, instructions, problems }
    }

    /// The draft of a call to this plugin, over the connection that is kept for it.
    pub fn draft(&self, subject: Subject) -> Draft {
        let usual_timeout = matches!(subject, Subject::Tool(_)).then_some(CALL_TIMEOUT);
        let mut draft = Draft::of_call(McpDraft {
            server: self.server.clone(),
            is_saved: true,
            subject,
            named: Vec::new(),
            unchecked: true,
            sharing: Sharing::Keep,
        });
        if let Some(timeout) = self.server.timeout.or(usual_timeout) {
            draft.request.settings.timeout = timeout;
        }
        draft
    }

    /// The cached tools. Their file is read again if it has changed, since another process may write it.
    pub fn tool_cache(&self) -> Arc<ToolCache> {
        let modified = cache_file::modified(&self.file);
        self.with_cached(|cached| {
            if cached.file_modified != modified {
                cached.file_modified = modified;
                if let Some(cache) = cache_file::read(&self.file) {
                    cached.cache = Arc::new(cache);
                }
            }
            cached.cache.clone()
        })
    }

    /// A digest of how the server's file says to start it or connect to it.
    pub fn settings_digest(&self) -> String {
        short_digest(&serde_json::json!(self.server.launch).to_string(), 16)
    }

    /// Whether `cache` was listed with the server's current settings.
    pub fn is_listed(&self, cache: &ToolCache) -> bool {
        cache.settings == self.settings_digest()
    }

    /// Whether the tools were listed with the current settings, and recently enough not to be listed again.
    pub fn is_fresh(&self) -> bool {
        let age = cache_file::modified(&self.file).and_then(|modified| modified.elapsed().ok());
        let cache = self.tool_cache();
        self.is_listed(&cache) && cache.format == cache_file::FORMAT && age.is_none_or(|age| age < FRESH_FOR)
    }

    /// Why the tools could not be listed the last time.
    pub fn obstacle(&self) -> Option<String> {
        self.with_cached(|cached| cached.obstacle.clone())
    }

    /// Notes how the latest attempt to list the tools has failed, or with `None` that it has not.
    pub fn note_obstacle(&self, error: Option<&Error>) {
        self.with_cached(|cached| cached.obstacle = error.map(Error::to_string));
    }

    /// The lock to hold while listing the tools, so that callers who come together list them once.
    pub fn listing_lock(&self) -> Arc<tokio::sync::Mutex<()>> {
        self.with_cached(|cached| cached.listing_lock.clone())
    }

    /// Caches the tools of `listing`, unless the listing has failed or brings nothing new.
    pub fn update_tools(&self, greeting: &ServerGreeting, listing: &Arc<ServerListing>) {
        let this_listing = Arc::downgrade(listing);
        let previous_listing =
            self.with_cached(|cached| std::mem::replace(&mut cached.last_listing, this_listing.clone()));
        if previous_listing.ptr_eq(&this_listing) || failure_of(greeting, listing).is_some() {
            return;
        }
        let old = self.tool_cache();
        let redactor = self.memory.facts.redactor();
        let UsableTools { tools, mut left_out } = usable_tools(listing, &old.tools, &redactor);
        let instructions = usable_instructions(greeting, &redactor).unwrap_or_else(|why| {
            left_out.push(why);
            None
        });
        let cache = ToolCache {
            format: cache_file::FORMAT,
            settings: self.settings_digest(),
            seen: seen_tools(&old, listing, &tools),
            tools,
            left_out,
            instructions,
            capabilities: offers_of(greeting),
        };
        if cache == *old && self.is_fresh() {
            return;
        }
        if let Err(cause) = self.store(cache) {
            tracing::warn!("A plugin's tools are kept in memory only. {cause}");
        }
    }

    /// How the tool of `call` differs from what a person last saw, by the latest listing on `connection`.
    pub fn change_of(&self, connection: &Connection, call: &PreparedCall) -> Option<ChangedTool> {
        let Subject::Tool(tool) = &call.subject else { return None };
        if let Some(listing) = connection.known_tools() {
            self.update_tools(&connection.greeting, &listing);
        }
        self.tool_cache().change(&self.server.slug, tool)
    }

    /// The changes of all tools that are not as a person last saw them.
    pub fn changes(&self) -> Vec<ChangedTool> {
        let cache = self.tool_cache();
        cache
            .tools
            .keys()
            .filter(|tool| self.offers_tool(tool))
            .filter_map(|tool| cache.change(&self.server.slug, tool))
            .collect()
    }

    /// Notes that a person has seen `changed`. This fails if the tool has changed again since.
    pub fn accept(&self, changed: &ChangedTool) -> Result<()> {
        let mut cache = ToolCache::clone(&self.tool_cache());
        let Some(current) = cache.change(&self.server.slug, &changed.tool) else { return Ok(()) };
        if current.digest != changed.digest {
            let message = format!("`{}` changed again while it was shown.", changed.tool);
            return Err(Error::new(Code::Conflict, message).hint("Review it again."));
        }
        cache.seen.insert(current.tool, cache.tools[&changed.tool].clone());
        self.store(cache)
    }

    /// Replaces the cache on disk and in memory. The one in memory is replaced even if writing fails.
    fn store(&self, cache: ToolCache) -> Result<()> {
        let was_listed = self.is_listed(&self.tool_cache());
        let written = blocking(|| cache_file::write(&self.file, &cache));
        let modified = cache_file::modified(&self.file);
        self.with_cached(|cached| {
            cached.cache = Arc::new(cache);
            cached.file_modified = modified;
        });
        self.memory.note_offer_change();
        for kind in [ListKind::Resources, ListKind::Prompts] {
            if !was_listed && self.declares(kind.capability()) {
                self.memory.note_list_change(kind);
            }
        }
        written.map_err(|cause| Error::io(format_args!("write {}", self.file.display()), cause))
    }

    fn with_cached<T>(&self, work: impl FnOnce(&mut CachedTools) -> T) -> T {
        self.memory.tools.with(&self.server.slug, work)
    }
}
