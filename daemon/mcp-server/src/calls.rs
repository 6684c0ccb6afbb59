//! Tool calls under way. Each runs as a task of its own, so that it can outlast the request that started it.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use echolot_ops::Agent;
use echolot_ops::Context;
use echolot_proto::flow::FlowQuestion;
use echolot_proto::policy::Action;
use echolot_proto::{Error, Result};
use futures_util::FutureExt;
use serde_json::Value;
use tokio::sync::{Mutex, mpsc, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::Server;
use crate::callee::Callee;
use crate::exit::Reply;
use crate::inquiries::{Inquiries, Inquiry};
use crate::pending::Pending;

/// Progress that a client has not taken by then is dropped.
const MAX_QUEUED: usize = 1_024;

#[derive(Default)]
pub(crate) struct Calls {
    tasks: TaskTracker,
    closing: CancellationToken,
    /// How many calls there have been, which numbers them in the log.
    started: AtomicU64,
    pub pending: Pending,
    pub inquiries: Inquiries,
}

/// What a tool works with.
#[derive(Clone)]
pub(crate) struct ToolContext {
    pub call: Context,
    /// `None` for a tool that a flow calls. That is never one of the tools which are about an agent's connection.
    agent: Option<Arc<Agent>>,
    pub calls: Arc<Calls>,
    pub notes: mpsc::Sender<Note>,
    /// Set once the call runs a flow.
    pub run: watch::Sender<Option<FlowRun>>,
}

/// What a call has for the client before its end.
pub(crate) enum Note {
    Progress(Progress),
    Inquiry(Inquiry),
}

#[derive(Default)]
pub(crate) struct Progress {
    pub message: Option<String>,
    /// How far it is, and of how much, if a plugin says so.
    pub position: Option<(f64, Option<f64>)>,
}

#[derive(Clone)]
pub(crate) struct FlowRun {
    pub id: String,
    /// With the engine's id for it.
    pub question: Option<(String, FlowQuestion)>,
}

#[derive(Clone)]
pub(crate) struct Running {
    pub context: ToolContext,
    pub notes: Arc<Mutex<mpsc::Receiver<Note>>>,
    pub outcome: watch::Receiver<Option<Result<Reply>>>,
}

impl Server {
    pub(crate) fn start(&self, callee: Callee, arguments: Value) -> Running {
        let call = self.agent.call(callee.actions(), self.calls.closing.child_token());
        let ((context, notes), (finished, outcome)) =
            (ToolContext::new(call, Some(self.agent.clone()), self.calls.clone()), watch::channel(None));
        let working = context.clone();
        let agent = self.agent.clone();
        let number = self.calls.started.fetch_add(1, Ordering::Relaxed) + 1;
        let span = tracing::debug_span!(parent: &self.span, "tool", agent = agent.id(), number, name = callee.name());
        let work = async move {
            tracing::debug!("The call begins");
            let outcome = working.perform(&callee, arguments).await;
            tracing::debug!(
                error = outcome.as_ref().err().map(|error| tracing::field::debug(error.code)),
                "The call ends"
            );
            finished.send_replace(Some(outcome));
            working.calls.pending.settle(&agent);
        };
        self.calls.tasks.spawn(work.instrument(span));
        Running { context, notes: Arc::new(Mutex::new(notes)), outcome }
    }
}

impl ToolContext {
    pub fn new(call: Context, agent: Option<Arc<Agent>>, calls: Arc<Calls>) -> (Self, mpsc::Receiver<Note>) {
        let (notes, queue) = mpsc::channel(MAX_QUEUED);
        (Self { call, agent, calls, notes, run: watch::Sender::default() }, queue)
    }

    pub fn agent(&self) -> Result<&Arc<Agent>> {
        self.agent.as_ref().ok_or_else(|| Error::internal("a flow called a tool that only agents have"))
    }

    /// For a tool that this one calls.
    pub fn part(&self, actions: &[Action]) -> Self {
        Self { call: self.call.part(actions), ..self.clone() }
    }

    pub async fn perform(&self, callee: &Callee, arguments: Value) -> Result<Reply> {
        let panicked = |_| Err(Error::internal(format_args!("{} stopped short", callee.name())));
        let work = AssertUnwindSafe(callee.run(self, arguments)).catch_unwind();
        self.call.recorded(callee.name(), work.map(|outcome| outcome.unwrap_or_else(panicked))).await
    }

    /// Goes to the client as a progress notification.
    pub fn report(&self, progress: impl Into<Progress>) {
        let _ = self.notes.try_send(Note::Progress(progress.into()));
    }
}

impl From<String> for Progress {
    fn from(message: String) -> Self {
        Self { message: Some(message), position: None }
    }
}

impl Calls {
    pub fn of(agent: &Agent) -> Self {
        Self { pending: Pending::of(agent), ..Self::default() }
    }

    pub async fn ended(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    pub async fn cancel_all(&self) {
        self.closing.cancel();
        self.ended().await;
        self.pending.clear();
        self.inquiries.clear();
    }
}

impl Running {
    pub fn outcome(&self) -> Option<Result<Reply>> {
        self.outcome.borrow().clone()
    }
}
