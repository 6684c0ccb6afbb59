//! The state of one run of a flow.

use std::sync::{Arc, Mutex, OnceLock};

use echolot_flow::BlockCallee;
use echolot_pipeline::Pipeline;
use echolot_proto::flow::FlowEvent;
use echolot_proto::lock;
use echolot_proto::policy::{Action, Toolset};
use echolot_redact::Placeholders;
use echolot_request::{Scope, only_reads};
use tokio::sync::mpsc::UnboundedSender;

use super::check::CheckedLibrary;
use super::cookies::CookieHistory;
use super::dependencies::FlowTool;
use super::files::slug_of;
use crate::catalogue::builtin::BuiltinRunner;
use crate::context::Context;
use crate::engine::memory::ActorMemory;
use crate::engine::run_memory::RunMemory;
use crate::engine::workspaces::WorkspaceMemory;
use crate::session::ToolSession;

/// One run of a flow, with all that its blocks need to send, ask and write.
pub struct FlowDriver<'a> {
    pub context: &'a Context,
    pub audience: FlowAudience,
    /// The pipeline of which each send takes a copy. The copies share one connection to each MCP server, and so its
    /// state.
    pub pipeline: Pipeline,
    pub checked: CheckedLibrary,
    /// The scope as it was when the run began. Each send works on a copy, to which its block's lane is added.
    pub scope: Mutex<Scope>,
    pub cookies: Mutex<CookieHistory>,
    /// An agent's own placeholders, or else those of this run alone.
    pub placeholders: Placeholders,
    /// What a rerun of this run will need.
    pub memory: Arc<RunMemory>,
    /// For a rerun, the memory of the earlier run, if this process has it.
    pub earlier_memory: OnceLock<Arc<RunMemory>>,
    pub open: Arc<WorkspaceMemory>,
    pub builtins: BuiltinRunner,
    /// What the actor's sends have left, and this run's leave.
    pub actors_memory: Arc<ActorMemory>,
    /// Where Echolot's own tools work when a block calls one.
    pub session: Arc<ToolSession>,
}

/// Whoever started a run, and hears of its progress.
pub struct FlowAudience {
    pub events: UnboundedSender<FlowEvent>,
    /// Whether they can answer the run's questions.
    pub can_answer: bool,
}

impl<'a> FlowDriver<'a> {
    /// Prepares a run. A command's flow gets a session of its own for the tools that it calls, in the command's
    /// environment.
    pub fn new(context: &'a Context, scope: Scope, checked: CheckedLibrary, audience: FlowAudience) -> Self {
        let open = context.open_workspace(&scope);
        let actors_memory = context.memory(&scope);
        let session = context.session.clone().filter(|_| !context.is_command()).unwrap_or_else(|| {
            Arc::new(ToolSession {
                root: scope.workspace.root.clone(),
                environment: scope.slug().map(str::to_owned),
                toolsets: Toolset::ALL.to_vec(),
                open: open.clone(),
                memory: actors_memory.clone(),
                schemas: Mutex::default(),
            })
        });
        let mut pipeline = context.pipeline(&scope);
        pipeline.own_connections = Some(Arc::default());
        let cookies = CookieHistory::new(lock(&scope.cookies).clone());
        Self {
            context,
            audience,
            pipeline,
            checked,
            open,
            placeholders: scope.placeholders.clone().unwrap_or_default(),
            scope: Mutex::new(scope),
            cookies: Mutex::new(cookies),
            memory: Arc::default(),
            earlier_memory: OnceLock::new(),

            builtins: BuiltinRunner::new(&context.engine.program),
            actors_memory,
            session,
        }
    }

    /// Says whether a block may change data, as far as can be told without sending. A script may send anything, and
    /// only its server knows an MCP tool.
    pub fn can_change_data(&self, callee: BlockCallee) -> bool {
        if let Some(draft) = self.checked.draft_of(callee) {
            return !draft.scripts.is_empty() || !only_reads(&self.scope(), draft);
        }
        let BlockCallee::Capability(id) = callee else { return true };
        match self.checked.tools.get(id) {
            Some(FlowTool::Builtin(_)) => false,
            Some(FlowTool::Own(name)) => self.context.toolbox.actions(name) != [Action::Read],
            _ => true,
        }
    }

    /// Returns a copy of the run's scope.
    pub fn scope(&self) -> Scope {
        lock(&self.scope).clone()
    }

    /// Returns the flow's name, or its slug if it has none.
    pub fn title(&self) -> String {
        let flow = self.checked.library.main();
        if flow.definition.name.is_empty() { slug_of(flow) } else { flow.definition.name.clone() }
    }

    /// Sends an event to whoever started the run. The run goes on if they have left.
    pub fn tell(&self, event: FlowEvent) {
        let _ = self.audience.events.send(event);
    }
}
