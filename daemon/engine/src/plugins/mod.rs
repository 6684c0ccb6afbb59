//! A workspace's MCP servers with `agent-tools = true`, whose tools agents reach through the gate.

mod call;
mod definition;
mod install;
mod itself;
mod listing;
mod shelf;

use std::path::PathBuf;
use std::sync::Arc;

use echolot_proto::inspect::call::Subject;
use echolot_proto::inspect::servers::{AcceptChangedTool, ChangedTool, ListChangedTools};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Server;
use serde::Serialize;

pub(crate) use call::draft_call;
pub use call::{Answered, Attendant};
pub use itself::server_title;
pub(crate) use itself::{diagnostics, lineage, refuse_itself, refuse_serving_itself};
pub(crate) use listing::follow;
pub(crate) use shelf::Shelves;

use crate::capabilities::{Capability, Source};
use crate::scope::Scope;
use crate::send::Draft;
use crate::send::mcp::{McpDraft, Sharing};
use crate::{Engine, OpenWorkspace, Person};

#[derive(Clone)]
pub(crate) struct Plugin {
    pub server: Server,
    open: Arc<OpenWorkspace>,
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
    pub fn of(engine: &Engine, scope: &Scope, server: &Server) -> Option<Self> {
        let file = || engine.state_of(&scope.workspace.root).join("plugins").join(format!("{}.json", server.slug));
        server.agent_tools.then(|| Self { server: server.clone(), open: scope.open.clone(), file: file() })
    }

    pub fn all(engine: &Engine, scope: &Scope) -> Vec<Self> {
        scope.workspace.servers().iter().filter_map(|parsed| Self::of(engine, scope, parsed.usable().ok()?)).collect()
    }

    pub fn named(engine: &Engine, scope: &Scope, name: &str) -> Result<Self> {
        Self::of(engine, scope, scope.workspace.server(name)?.usable()?).ok_or_else(|| {
            Error::new(Code::NotFound, format!("The MCP server `{name}` does not offer its tools."))
                .hint("Its file needs `agent-tools = true`.")
        })
    }

    pub fn capabilities(&self) -> Vec<Capability> {
        let (server, shelf) = (&self.server.slug, self.shelf());
        let capability = |(tool, definition): (&String, &serde_json::Value)| {
            let mut definition = definition.clone();
            if shelf.has_changed(tool) {
                definition::flag(&mut definition);
            }
            let source = Source::Plugin { server: server.clone(), tool: tool.clone() };
            Capability { id: format!("{server}.{tool}"), name: String::new(), source, definition }
        };
        shelf.tools.iter().filter(|_| self.is_listed(&shelf)).map(capability).collect()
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
}

impl Person {
    pub fn changed_tools(&self, order: &ListChangedTools) -> Result<Vec<ChangedTool>> {
        let scope = self.scope(self.load(&order.workspace)?, None, &[])?;
        Ok(Plugin::all(&self.engine, &scope).iter().flat_map(Plugin::changes).collect())
    }

    pub fn accept_changed_tool(&self, order: &AcceptChangedTool) -> Result<()> {
        self.ensure_terminal("A review")?;
        let scope = self.scope(self.load(&order.workspace)?, None, &[])?;
        Plugin::named(&self.engine, &scope, &order.changed.server)?.accept(&order.changed)
    }
}
