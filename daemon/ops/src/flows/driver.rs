//! The state of one run of a flow.

use std::sync::{Arc, Mutex, OnceLock};

use echolot_flow::BlockCallee;
use echolot_pipeline::Pipeline;
use echolot_proto::flow::FlowEvent;
use echolot_proto::lock;
use echolot_proto::policy::{Action, Toolset};
use echolot_request::{Scope, only_reads};
use tokio::sync::mpsc::UnboundedSender;

use super::check::{CheckedLibrary, FlowTool};
use super::cookies::CookieHistory;
use super::files::slug_of;
use super::placeholders::SecretPlaceholders;
use crate::catalogue::builtin::Transformer;
use crate::context::Context;
use crate::engine::memory::ActorMemory;
use crate::engine::run_memory::RunMemory;
use crate::engine::workspaces::OpenWorkspace;
use crate::session::Session;

pub struct Driver<'a> {
    pub context: &'a Context,
    /// Whether whoever started the run can answer its questions.
    pub can_answer: bool,
    /// Each send works on a copy. They share one connection to each MCP server, and so its state.
    pub pipeline: Pipeline,
    pub checked: CheckedLibrary,
    /// As it was when the run began. Each send works on a copy, to which its block's lane is added.
    pub scope: Mutex<Scope>,
    pub cookies: Mutex<CookieHistory>,
    pub seals: Mutex<SecretPlaceholders>,
    pub memory: Arc<RunMemory>,
    /// For a rerun, that of the earlier run, if this process has it.
    pub earlier_memory: OnceLock<Arc<RunMemory>>,
    pub events: UnboundedSender<FlowEvent>,
    pub open: Arc<OpenWorkspace>,
    pub transformer: Transformer,
    /// What the actor's sends have left, and this run's leave.
    pub actors_memory: Arc<ActorMemory>,
    /// Where Echolot's own tools work.
    pub session: Arc<Session>,
}

impl<'a> Driver<'a> {
    pub fn new(
        context: &'a Context,
        can_answer: bool,
        scope: Scope,
        checked: CheckedLibrary,
        events: UnboundedSender<FlowEvent>,
    ) -> Self {
        let open = context.open_workspace(&scope);
        let actors_memory = context.memory(&scope);
        let session = context.session.clone().unwrap_or_else(|| {
            Arc::new(Session {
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
            can_answer,
            pipeline,
            checked,
            open,
            scope: Mutex::new(scope),
            cookies: Mutex::new(cookies),
            seals: Mutex::default(),
            memory: Arc::default(),
            earlier_memory: OnceLock::new(),
            events,
            transformer: Transformer::new(&context.engine.program),
            actors_memory,
            session,
        }
    }

    /// As far as can be told without sending it. A script may send anything, and only its server knows an MCP tool.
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

    pub fn scope(&self) -> Scope {
        lock(&self.scope).clone()
    }

    pub fn title(&self) -> String {
        let flow = self.checked.library.main();
        Some(flow.definition.name.clone()).filter(|name| !name.is_empty()).unwrap_or_else(|| slug_of(flow))
    }
}
