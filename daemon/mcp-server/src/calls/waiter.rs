//! One request's wait for a call.
//!
//! Clients give up on a request that takes long. So a call that waits for a person, a flow or a plugin is parked in
//! time, and the request answers with an id under which the result can be collected.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use echolot_ops::Agent;
use echolot_ops::PendingQuestion;
use echolot_proto::flow::FlowQuestion;
use echolot_proto::{Code, Error, Result};
use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, Interval};

use super::context::ToolContext;
use super::notes::CallNote;
use super::pending::{ParkedCall, PendingCalls};
use super::running::{FlowRunState, RunningCall};
use crate::exit::ToolReply;

/// How often the client is reminded that a call waits for an approval.
const REMINDER_INTERVAL: Duration = Duration::from_secs(5);

/// How long a plugin's call is waited for at the least, however short the wait for a person is.
const MIN_WAIT_FOR_PLUGIN: Duration = Duration::from_secs(10);

/// Follows a running call for one request, and yields what that request has to pass on.
pub(crate) struct CallWaiter<'a> {
    pub call: RunningCall,
    agent: Arc<Agent>,
    pending_calls: Arc<PendingCalls>,
    /// Completes when the waiting request is cancelled, which cancels the call too.
    request_cancelled: Pin<Box<dyn Future<Output = ()> + Send + 'a>>,
    /// From this time on, a call that has asked for an approval or runs a flow is parked.
    deadline: Instant,
    /// The same for a call that a plugin works on.
    plugin_deadline: Instant,
    reminder: Interval,
    /// The latest question that the call has put to a person.
    approval: watch::Receiver<Option<PendingQuestion>>,
    flow_run: watch::Receiver<Option<FlowRunState>>,
}

/// What a [`CallWaiter`] has for its request.
pub(crate) enum CallUpdate {
    Note(CallNote),
    /// The request's answer: the call's outcome, or the word that the call is pending or paused.
    Answer(Result<ToolReply>),
}

impl<'a> CallWaiter<'a> {
    pub fn new(
        agent: &Arc<Agent>,
        pending_calls: &Arc<PendingCalls>,
        call: RunningCall,
        request_cancelled: impl Future<Output = ()> + Send + 'a,
    ) -> Self {
        Self {
            request_cancelled: Box::pin(request_cancelled),
            deadline: Instant::now() + agent.approval_wait(),
            plugin_deadline: Instant::now() + agent.approval_wait().max(MIN_WAIT_FOR_PLUGIN),
            reminder: tokio::time::interval(REMINDER_INTERVAL),
            approval: call.ops.pending_question(),
            flow_run: call.flow_run.subscribe(),
            call,
            agent: agent.clone(),
            pending_calls: pending_calls.clone(),
        }
    }

    /// Waits for the next update. Notes that are queued come before the call's outcome.
    pub async fn next(&mut self) -> CallUpdate {
        let cancellation = self.call.ops.cancellation().clone();
        let notes = self.call.notes.clone();
        loop {
            if let Some(note) = self.take_queued_note() {
                return CallUpdate::Note(note);
            }
            if let Some(outcome) = self.call.outcome() {
                return CallUpdate::Answer(outcome);
            }
            let approval = self.approval.borrow().clone();
            let flow_run = self.flow_run.borrow_and_update().clone();
            if let Some(FlowRunState { id, question: Some(question) }) = &flow_run
                && !cancellation.is_cancelled()
            {
                return self.park(id, paused_answer(id, &question.content));
            }
            let may_be_parked = approval.is_some() || flow_run.is_some();
            // A call that gets to a plugin later is noticed at the next reminder.
            let plugin_call_id = self.call.plugin_call_id.get().cloned();
            let progress_message = tokio::select! {
                biased;
                // Only the call knows whether something went out, so its own outcome is still waited for.
                () = &mut self.request_cancelled, if !cancellation.is_cancelled() => {
                    cancellation.cancel();
                    None
                }
                Some(note) = async { notes.lock().await.recv().await } => return CallUpdate::Note(note),
                has_outcome = self.call.outcome.wait_for(Option::is_some).map(|seen| seen.is_ok()) => {
                    if !has_outcome {
                        return CallUpdate::Answer(Err(Error::internal("a call ended without an outcome")));
                    }
                    None
                }
                _ = self.flow_run.changed() => None,
                _ = self.approval.changed() => self.approval.borrow().as_ref().and_then(waiting_message),
                () = tokio::time::sleep_until(self.deadline), if may_be_parked => {
                    return self.park_as_pending(approval, flow_run);
                }
                () = tokio::time::sleep_until(self.plugin_deadline), if plugin_call_id.is_some() => {
                    return self.answer_pending(&plugin_call_id.unwrap_or_default(), "The server is still working.");
                }
                _ = self.reminder.tick() => approval.as_ref().and_then(waiting_message),
            };
            if let Some(message) = progress_message {
                return CallUpdate::Note(CallNote::Progress(message.into()));
            }
        }
    }

    fn take_queued_note(&self) -> Option<CallNote> {
        let mut notes = self.call.notes.try_lock().ok()?;
        notes.try_recv().ok()
    }

    /// Parks the call under the id of what it waits for, and tells the agent how to collect the result.
    fn park_as_pending(&self, approval: Option<PendingQuestion>, flow_run: Option<FlowRunState>) -> CallUpdate {
        let (id, state) = match (approval, flow_run) {
            (Some(approval), _) if !approval.is_answered => {
                (approval.id.clone(), waiting_message(&approval).unwrap_or_default())
            }
            (_, Some(flow_run)) => (flow_run.id, "The flow is still running.".to_owned()),
            (approval, None) => {
                let id = approval.map(|approval| approval.id).unwrap_or_default();
                (id, "Approved, and still running.".to_owned())
            }
        };
        self.answer_pending(&id, &state)
    }

    fn answer_pending(&self, id: &str, state: &str) -> CallUpdate {
        let detour = if self.agent.options().only_meta { ", through echolot_invoke," } else { "" };
        let hint = format!("{state} Call await_approval{detour} with this id. Do not repeat the call.");
        self.park(id, json!({"pending": id, "hint": hint}))
    }

    fn park(&self, id: &str, answer: Value) -> CallUpdate {
        self.pending_calls.park(&self.agent, id, self.call.clone());
        CallUpdate::Answer(Ok(answer.into()))
    }
}

/// Lets the tool of `context` wait for an earlier call. That call's notes and its answer become the tool's own.
pub(crate) async fn wait_for_parked_call(context: &ToolContext, parked: ParkedCall) -> Result<ToolReply> {
    let call = match parked {
        ParkedCall::Running(call) => call,
        ParkedCall::Ended(reply) => return Ok(reply),
        ParkedCall::Lost => return Err(lost_call_error()),
    };
    let cancelled = context.ops.cancellation().cancelled();
    let mut waiter = CallWaiter::new(context.agent()?, &context.pending_calls, call, cancelled);
    loop {
        match waiter.next().await {
            CallUpdate::Note(note) => {
                let _ = context.notes.send(note).await;
            }
            CallUpdate::Answer(outcome) => return outcome,
        }
    }
}

fn lost_call_error() -> Error {
    Error::new(Code::OutcomeUnknown, "The daemon went away before this call ended, so its outcome is unknown.")
        .hint("If the person had allowed it, it may have been carried out. Ask them before you send it again.")
}

/// The answer of a call whose flow has stopped at a question.
fn paused_answer(run_id: &str, question: &FlowQuestion) -> Value {
    let hint = "Ask the user unless you know the answer, then call answer_flow with this runId.";
    json!({"runId": run_id, "status": "paused", "question": question, "hint": hint})
}

/// Says what the call waits for, unless the person has answered.
fn waiting_message(approval: &PendingQuestion) -> Option<String> {
    if approval.is_answered {
        return None;
    }
    Some(format!("Waiting for a person to answer question {} in `echolot approvals`.", approval.id))
}
