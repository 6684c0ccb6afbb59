//! Runs each tool call as a task of its own, so that it can outlast the request that started it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use echolot_ops::Agent;
use serde_json::{Map, Value};
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::{Instrument, Span};

use crate::calls::{PendingCalls, RunningCall, ToolContext};
use crate::tools::ToolCallee;

/// The tool calls of one agent's connection.
pub(crate) struct CallTasks {
    agent: Arc<Agent>,
    /// The parent of each call's span.
    connection_span: Span,
    tracker: TaskTracker,
    /// The parent of each call's cancellation token.
    closing: CancellationToken,
    /// How many calls there have been, which numbers them in the log.
    started_count: AtomicU64,
    pub pending_calls: Arc<PendingCalls>,
}

impl CallTasks {
    pub fn new(agent: Arc<Agent>, connection_span: Span) -> Self {
        Self {
            pending_calls: Arc::new(PendingCalls::from_snapshot(&agent)),
            agent,
            connection_span,
            tracker: TaskTracker::new(),
            closing: CancellationToken::new(),
            started_count: AtomicU64::new(0),
        }
    }

    /// Spawns the task that calls `callee`.
    pub fn start(&self, callee: ToolCallee, arguments: Value, meta: Map<String, Value>) -> RunningCall {
        let agent = self.agent.clone();
        let ops = agent.call(callee.actions(), self.closing.child_token());
        let (mut context, notes) = ToolContext::new(ops, Some(agent.clone()), self.pending_calls.clone());
        context.meta = Arc::new(meta);
        let (outcome_sender, outcome_receiver) = watch::channel(None);
        let call = RunningCall {
            ops: context.ops.clone(),
            notes: Arc::new(Mutex::new(notes)),
            flow_run: context.flow_run.clone(),
            plugin_call_id: context.plugin_call_id.clone(),
            outcome: outcome_receiver,
        };

        let number = self.started_count.fetch_add(1, Ordering::Relaxed) + 1;
        let name = callee.name();
        let span = tracing::debug_span!(parent: &self.connection_span, "tool", agent = agent.id(), number, name);
        let task = async move {
            let started = Instant::now();
            tracing::debug!("The call started");
            let outcome = callee.call(&context, arguments).await;
            let time_ms = started.elapsed().as_millis();
            match &outcome {
                Ok(_) => tracing::debug!(time_ms, "The call ended"),
                Err(error) => tracing::debug!(time_ms, error = ?error.code, "The call failed"),
            }
            outcome_sender.send_replace(Some(outcome));
            context.pending_calls.store_outcomes(&agent);
        };
        self.tracker.spawn(task.instrument(span));
        call
    }

    /// Waits until no call is running.
    pub async fn wait_for_all(&self) {
        self.tracker.close();
        self.tracker.wait().await;
    }

    /// Cancels every call, and waits until each has ended.
    pub async fn cancel_all(&self) {
        self.closing.cancel();
        self.wait_for_all().await;
        self.pending_calls.clear();
    }
}
