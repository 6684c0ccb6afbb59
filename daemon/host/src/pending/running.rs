//! A command of an agent's shell as a task of its own, so that it can outlast the process that started it.

use std::sync::Arc;

use echolot_ops::{Agent, Context, PendingQuestion};
use echolot_proto::shell::{PendingCommand, WAITING_NOTICE};
use echolot_proto::wire::Frame;
use echolot_proto::{Error, Result};
use serde_json::Value;
use tokio::sync::{Mutex, mpsc, watch};
use tokio::task::JoinHandle;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use super::exit;

/// How many events may wait while nobody follows the command. It then pauses until its result is collected.
const MAX_QUEUED_EVENTS: usize = 256;
/// How many bytes of the events that have gone out are kept, for a caller who collects the result later.
const MAX_KEPT_BYTES: usize = 8 << 20;

/// A call that runs as an agent's.
pub(crate) struct RunningCommand {
    pub agent: Arc<Agent>,
    pub origin: PendingCommand,
    context: Context,
    /// One caller at a time follows the command.
    progress: Mutex<CommandProgress>,
}

/// How far the command has come.
struct CommandProgress {
    events: mpsc::Receiver<String>,
    /// The first events that have gone out, masked.
    kept_events: Vec<String>,
    /// The size of all events that have gone out, kept or not.
    sent_bytes: usize,
    task: JoinHandle<Result<Value>>,
    outcome: Option<Result<Value>>,
}

/// Why a caller no longer follows a command.
pub(super) enum FollowEnd {
    Outcome(Result<Value>),
    /// The question with this id has had no answer in time.
    Unanswered(String),
}

impl RunningCommand {
    /// Spawns `work`, which gets the channel for its events. `context` is the one that it runs in.
    pub fn start<Work: Future<Output = Result<Value>> + Send + 'static>(
        tasks: &TaskTracker,
        agent: Arc<Agent>,
        context: Context,
        origin: PendingCommand,
        work: impl FnOnce(mpsc::Sender<String>) -> Work,
    ) -> Arc<Self> {
        let (sender, events) = mpsc::channel(MAX_QUEUED_EVENTS);
        let task = tasks.spawn(work(sender).in_current_span());
        let progress = CommandProgress { events, kept_events: Vec::new(), sent_bytes: 0, task, outcome: None };
        Arc::new(Self { agent, origin, context, progress: Mutex::new(progress) })
    }

    /// Sends a caller the command's events from the start, until it ends or a question has waited for too long.
    ///
    /// A caller who leaves cancels the command. Only that knows whether something went out, so it is still waited for.
    pub(super) async fn follow(&self, caller_left: &CancellationToken, outgoing: &mpsc::Sender<String>) -> FollowEnd {
        let progress = &mut *self.progress.lock().await;
        for line in &progress.kept_events {
            let _ = outgoing.send(line.clone()).await;
        }
        if progress.sent_bytes > MAX_KEPT_BYTES {
            notify(outgoing, "Some of this command's earlier output is too large to be shown again.".to_owned()).await;
        }
        if let Some(outcome) = &progress.outcome {
            return FollowEnd::Outcome(outcome.clone());
        }

        let cancel = self.context.cancellation();
        let mut questions = self.context.pending_question();
        questions.mark_changed();
        let mut deadline = Instant::now();
        let mut open_question = None;
        let ended = loop {
            tokio::select! {
                biased;
                () = caller_left.cancelled(), if !cancel.is_cancelled() => cancel.cancel(),
                Some(line) = progress.events.recv() => self.pass_on(line, progress, outgoing).await,
                ended = &mut progress.task => break ended,
                Ok(()) = questions.changed() => {
                    open_question = unanswered(&questions);
                    deadline = Instant::now() + self.agent.approval_wait();
                    if let Some(id) = &open_question {
                        notify(outgoing, format!("Waiting for a person to answer question {id}.")).await;
                    }
                }
                () = tokio::time::sleep_until(deadline), if open_question.is_some() && !cancel.is_cancelled() => {
                    return FollowEnd::Unanswered(open_question.unwrap_or_default());
                }
            }
        };
        while let Ok(line) = progress.events.try_recv() {
            self.pass_on(line, progress, outgoing).await;
        }
        let outcome = ended.unwrap_or_else(|_| Err(Error::internal("the command stopped short")));
        let outcome = exit::outcome(outcome, &self.agent.redactor());
        progress.outcome = Some(outcome.clone());
        FollowEnd::Outcome(outcome)
    }

    async fn pass_on(&self, line: String, progress: &mut CommandProgress, outgoing: &mpsc::Sender<String>) {
        let line = exit::event(&self.origin.method, line, &self.agent.redactor());
        progress.sent_bytes += line.len();
        if progress.sent_bytes <= MAX_KEPT_BYTES {
            progress.kept_events.push(line.clone());
        }
        let _ = outgoing.send(line).await;
    }
}

impl Drop for RunningCommand {
    /// Nobody can collect the result any more.
    fn drop(&mut self) {
        self.context.cancellation().cancel();
    }
}

/// Returns the id of the question that the command waits on.
fn unanswered(questions: &watch::Receiver<Option<PendingQuestion>>) -> Option<String> {
    questions.borrow().as_ref().filter(|question| !question.is_answered).map(|question| question.id.clone())
}

async fn notify(outgoing: &mpsc::Sender<String>, sentence: String) {
    let notice = Frame::Call { id: 0, method: WAITING_NOTICE.to_owned(), params: sentence.into() };
    let _ = outgoing.send(notice.into_line()).await;
}
