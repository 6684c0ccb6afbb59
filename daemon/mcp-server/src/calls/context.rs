//! A call as its tool sees it.

use std::sync::{Arc, OnceLock};

use echolot_ops::{Agent, Context};
use echolot_proto::policy::Action;
use echolot_proto::{Error, Result};
use serde_json::{Map, Value};
use tokio::sync::{mpsc, watch};

use super::notes::{CallNote, CallProgress};
use super::pending::PendingCalls;
use super::running::FlowRunState;
use crate::budget::Budget;

/// How many notes may wait for a client that does not take them. Further progress is dropped.
const MAX_QUEUED_NOTES: usize = 1_024;

/// All that a tool works with during one call.
#[derive(Clone)]
pub(crate) struct ToolContext {
    /// The context that the functions of `ops` take. Every effect of the tool goes through it.
    pub ops: Context,
    /// The agent that called the tool, or `None` if a flow did.
    agent: Option<Arc<Agent>>,
    /// The earlier calls of the same connection that have answered "pending".
    pub pending_calls: Arc<PendingCalls>,
    pub notes: mpsc::Sender<CallNote>,
    /// The flow that this call runs, once one has started.
    pub flow_run: watch::Sender<Option<FlowRunState>>,
    /// The id under which the call can be collected, once it has gone to a plugin.
    pub plugin_call_id: Arc<OnceLock<String>>,
    /// The client's own members of the call's `_meta`.
    pub meta: Arc<Map<String, Value>>,
}

impl ToolContext {
    /// Makes the context of a new call, and the queue in which its notes arrive.
    pub fn new(
        ops: Context,
        agent: Option<Arc<Agent>>,
        pending_calls: Arc<PendingCalls>,
    ) -> (Self, mpsc::Receiver<CallNote>) {
        let (notes, note_queue) = mpsc::channel(MAX_QUEUED_NOTES);
        let context = Self {
            ops,
            agent,
            pending_calls,
            notes,
            flow_run: watch::Sender::default(),
            plugin_call_id: Arc::default(),
            meta: Arc::default(),
        };
        (context, note_queue)
    }

    /// The agent that called the tool. Flows are not offered the tools that need one.
    pub fn agent(&self) -> Result<&Arc<Agent>> {
        self.agent.as_ref().ok_or_else(|| Error::internal("a flow called a tool that only agents have"))
    }

    /// Whether a model reads the result, and not a flow.
    pub fn is_for_model(&self) -> bool {
        self.agent.is_some()
    }

    pub fn budget(&self) -> Budget {
        Budget::of(self.agent.as_deref())
    }

    /// The context for a tool that this one calls, and that may do at most `actions`.
    pub fn for_inner_call(&self, actions: &[Action]) -> Self {
        Self { ops: self.ops.part(actions), ..self.clone() }
    }

    /// Queues a progress notification for the client, unless the queue is full.
    pub fn report_progress(&self, progress: impl Into<CallProgress>) {
        let _ = self.notes.try_send(CallNote::Progress(progress.into()));
    }
}
