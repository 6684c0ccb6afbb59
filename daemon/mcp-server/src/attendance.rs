//! One request's wait for a call. A call that waits for somebody answers with an id before clients give up.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use echolot_ops::Agent;
use echolot_policy::PendingQuestion;
use echolot_proto::{Error, Result};
use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, Interval};

use crate::calls::{FlowRun, Note, Running, ToolContext};
use crate::exit::Reply;
use crate::flows;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) struct Attendance<'a> {
    pub running: Running,
    agent: Arc<Agent>,
    cancelled: Pin<Box<dyn Future<Output = ()> + Send + 'a>>,
    deadline: Instant,
    reminder: Interval,
    waiting: watch::Receiver<Option<PendingQuestion>>,
    run: watch::Receiver<Option<FlowRun>>,
}

pub(crate) enum Turn {
    Note(Note),
    End(Result<Reply>),
}

impl<'a> Attendance<'a> {
    pub fn new(agent: &Arc<Agent>, running: Running, cancelled: impl Future<Output = ()> + Send + 'a) -> Self {
        let ToolContext { call, run, .. } = &running.context;
        Self {
            cancelled: Box::pin(cancelled),
            deadline: Instant::now() + agent.approval_wait(),
            reminder: tokio::time::interval(PROGRESS_INTERVAL),
            waiting: call.pending_question(),
            run: run.subscribe(),
            running,
            agent: agent.clone(),
        }
    }

    pub async fn next(&mut self) -> Turn {
        let (call, notes) = (self.running.context.call.clone(), self.running.notes.clone());
        loop {
            if let Some(note) = notes.try_lock().ok().and_then(|mut notes| notes.try_recv().ok()) {
                return Turn::Note(note);
            }
            if let Some(outcome) = self.running.outcome() {
                return Turn::End(outcome);
            }
            let (question, run) = (self.waiting.borrow().clone(), self.run.borrow_and_update().clone());
            if let Some(FlowRun { id, question: Some((_, question)) }) =
                run.as_ref().filter(|_| !call.cancellation().is_cancelled())
            {
                return self.park(id, flows::paused(id, question));
            }
            let message = tokio::select! {
                biased;
                // Only the call knows whether something went out, so its own outcome is waited for.
                () = &mut self.cancelled, if !call.cancellation().is_cancelled() => {
                    call.cancellation().cancel();
                    None
                }
                Some(note) = async { notes.lock().await.recv().await } => return Turn::Note(note),
                has_ended = self.running.outcome.wait_for(Option::is_some).map(|seen| seen.is_ok()) => match has_ended {
                    true => None,
                    false => return Turn::End(Err(Error::internal("a call ended without an outcome"))),
                },
                _ = self.run.changed() => None,
                _ = self.waiting.changed() => self.waiting.borrow().as_ref().and_then(still_waiting),
                () = tokio::time::sleep_until(self.deadline), if question.is_some() || run.is_some() => {
                    return self.give_up(question, run);
                }
                _ = self.reminder.tick() => question.as_ref().and_then(still_waiting),
            };
            if let Some(message) = message {
                return Turn::Note(Note::Progress(message.into()));
            }
        }
    }

    /// For a tool that waits for an earlier call.
    pub async fn pass_on(mut self, to: &ToolContext) -> Result<Reply> {
        loop {
            match self.next().await {
                Turn::Note(note) => drop(to.notes.send(note).await),
                Turn::End(outcome) => return outcome,
            }
        }
    }

    fn give_up(&self, question: Option<PendingQuestion>, run: Option<FlowRun>) -> Turn {
        let (id, state) = match (question, run) {
            (Some(question), _) if !question.is_answered => {
                (question.id.clone(), still_waiting(&question).unwrap_or_default())
            }
            (_, Some(run)) => (run.id, "The flow is still running.".to_owned()),
            (question, None) => {
                (question.map(|it| it.id).unwrap_or_default(), "Approved, and still running.".to_owned())
            }
        };
        let how = if self.agent.options().only_meta { ", through echolot_invoke," } else { "" };
        self.park(&id, json!({"pending": id, "hint": format!("{state} Call await_approval{how} with this id. Do not repeat the call.")}))
    }

    fn park(&self, id: &str, answer: Value) -> Turn {
        self.running.context.calls.pending.park(&self.agent, id, self.running.clone());
        Turn::End(Ok(answer.into()))
    }
}

fn still_waiting(question: &PendingQuestion) -> Option<String> {
    let message = format!("Waiting for a person to answer question {} in `echolot approvals`.", question.id);
    (!question.is_answered).then_some(message)
}
