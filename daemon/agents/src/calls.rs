//! Tool calls under way. Each runs as a task of its own, so that it can outlast the request that started it.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use echolot_engine::{Agent, Call, Waiting};
use echolot_proto::{Error, Result};
use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::Server;
use crate::exit::Reply;
use crate::pending::Pending;
use crate::registry::Tool;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) struct Calls {
    tasks: TaskTracker,
    closing: CancellationToken,
    pub pending: Pending,
}

/// What a tool works with.
#[derive(Clone)]
pub(crate) struct Context {
    pub call: Arc<Call>,
    pub calls: Arc<Calls>,
    /// Goes to the client as a progress notification.
    pub progress: watch::Sender<String>,
}

#[derive(Clone)]
pub(crate) struct Running {
    context: Context,
    outcome: watch::Receiver<Option<Result<Reply>>>,
}

impl Server {
    pub(crate) fn start(&self, tool: &'static Tool, arguments: Value) -> Running {
        let call = Arc::new(self.agent.call(tool.action, self.calls.closing.child_token()));
        let context = Context { call, calls: self.calls.clone(), progress: watch::Sender::default() };
        let (finished, outcome) = watch::channel(None);
        let (call, work) =
            (context.call.clone(), AssertUnwindSafe((tool.run)(context.clone(), arguments)).catch_unwind());
        let calls = self.calls.clone();
        self.calls.tasks.spawn(async move {
            let panicked = |_| Err(Error::internal(format_args!("{} stopped short", tool.name)));
            finished.send_replace(Some(call.recorded(tool.name, work.map(|it| it.unwrap_or_else(panicked))).await));
            calls.pending.settle(&call.agent);
        });
        Running { context, outcome }
    }
}

impl Calls {
    pub fn of(agent: &Agent) -> Self {
        Self { tasks: TaskTracker::new(), closing: CancellationToken::new(), pending: Pending::of(agent) }
    }

    pub async fn ended(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    pub async fn cancel_all(&self) {
        self.closing.cancel();
        self.ended().await;
        self.pending.clear();
    }
}

impl Running {
    pub fn outcome(&self) -> Option<Result<Reply>> {
        self.outcome.borrow().clone()
    }

    /// Waits for the outcome. A call that has had to ask a person answers with a pending id before clients give up.
    pub async fn attend<Reported: Future<Output = ()>>(
        mut self,
        cancelled: impl Future<Output = ()>,
        mut report: impl FnMut(String) -> Reported,
    ) -> Result<Reply> {
        let call = self.context.call.clone();
        let deadline = Instant::now() + call.agent.patience();
        let (mut waiting, mut progress) = (call.waiting.subscribe(), self.context.progress.subscribe());
        let mut reminder = tokio::time::interval(PROGRESS_INTERVAL);
        let mut cancelled = std::pin::pin!(cancelled);
        // The task may have started before these receivers did.
        progress.mark_changed();
        loop {
            let question = waiting.borrow().clone();
            let message = tokio::select! {
                biased;
                outcome = self.outcome.wait_for(Option::is_some).map(|seen| seen.ok().and_then(|it| it.clone())) => {
                    return outcome.unwrap_or_else(|| Err(Error::internal("a call ended without an outcome")));
                }
                // Only the call knows whether something went out, so its own outcome is waited for.
                () = &mut cancelled, if !call.cancel.is_cancelled() => {
                    call.cancel.cancel();
                    None
                }
                () = tokio::time::sleep_until(deadline), if question.is_some() => break,
                _ = progress.changed() => Some(progress.borrow().clone()).filter(|message| !message.is_empty()),
                _ = waiting.changed() => waiting.borrow().as_ref().and_then(still_waiting),
                _ = reminder.tick() => question.as_ref().and_then(still_waiting),
            };
            if let Some(message) = message {
                report(message).await;
            }
        }
        let question = waiting.borrow().clone().ok_or_else(|| Error::internal("a question went missing"))?;
        Ok(self.park(&question).into())
    }

    fn park(&self, question: &Waiting) -> Value {
        self.context.calls.pending.park(&self.context.call.agent, &question.id, self.clone());
        let state = still_waiting(question).unwrap_or_else(|| "Approved, and still running.".to_owned());
        json!({"pending": question.id, "hint": format!("{state} Call await_approval with this id. Do not repeat the call.")})
    }
}

fn still_waiting(question: &Waiting) -> Option<String> {
    let message = format!("Waiting for a person to answer question {} in `echolot approvals`.", question.id);
    (!question.is_answered).then_some(message)
}
