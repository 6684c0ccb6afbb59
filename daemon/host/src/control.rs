//! A control connection, from the command line or the page: it reads calls, and runs them side by side.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use echolot_mcp_server::IncomingLine;
use echolot_ops::Context;
use echolot_proto::Caller;
use echolot_proto::wire::Frame;
use futures_util::{Stream, StreamExt};
use tokio::sync::{Semaphore, mpsc};
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::handler::ControlSession;
use crate::host::Host;
use crate::lines::parse_frame;
use crate::terminal::relay_questions;
use crate::{dispatch, log};

/// How many calls of one connection run at once. Further ones stay unread until one has ended.
const MAX_CALLS: usize = 64;
/// How long a command that has just connected gets to make its call when the daemon stops.
const LAST_CALL_TIMEOUT: Duration = Duration::from_millis(200);

/// Answers calls until the connection ends. Those under way are then cancelled, and get to record what they did.
///
/// `program` and `command_line` are those of the [`ControlSession`].
pub(crate) async fn serve(
    host: Arc<Host>,
    caller: Arc<Caller>,
    program: Option<PathBuf>,
    command_line: Vec<String>,
    incoming: impl Stream<Item = IncomingLine>,
    outgoing: mpsc::Sender<String>,
) {
    let can_be_asked = caller.terminal && caller.agent_mark().is_none() && program.is_none();
    let mut context =
        Context::for_person(host.engine.clone(), caller, host.stop.child_token(), &echolot_mcp_server::OwnToolbox);
    let (question_sender, questions) = mpsc::channel(1);
    let (answer_sender, answers) = mpsc::channel(1);
    if can_be_asked {
        context = context.with_terminal(question_sender);
    }
    let session = Arc::new(ControlSession { host, context, program, command_line });
    let calls = TaskTracker::new();
    tokio::select! {
        () = start_calls(&session, &calls, incoming, &outgoing, answer_sender) => {}
        () = relay_questions(questions, answers, &outgoing) => {}
        () = drain_when_stopping(&session.host, &calls) => {}
        () = session.host.stop.cancelled() => {}
    }
    session.context.cancellation().cancel();
    calls.close();
    calls.wait().await;
}

/// Starts a task for each call that comes in, until the caller has no more to say. What it answers goes to `answers`.
async fn start_calls(
    session: &Arc<ControlSession>,
    calls: &TaskTracker,
    incoming: impl Stream<Item = IncomingLine>,
    outgoing: &mpsc::Sender<String>,
    answers: mpsc::Sender<bool>,
) {
    let free_slots = Arc::new(Semaphore::new(MAX_CALLS));
    let mut incoming = std::pin::pin!(incoming);
    loop {
        let Ok(slot) = free_slots.clone().acquire_owned().await else { return };
        let Some(line) = incoming.next().await else { return };
        match parse_frame(line) {
            Ok(Frame::Call { id, method, params }) => {
                let span = log::call_span(id, &method);
                let session = session.clone();
                let outgoing = outgoing.clone();
                let answering = async move {
                    let _slot = slot;
                    dispatch::answer(&session, id, &method, params, outgoing).await;
                };
                calls.spawn(answering.instrument(span));
            }
            Ok(Frame::Answer { outcome, .. }) => {
                let _ = answers.try_send(outcome.is_ok_and(|answer| answer == true));
            }
            Ok(Frame::Event { .. }) => {}
            Err(error) => {
                let _ = outgoing.send(Frame::Answer { id: None, outcome: Err(error) }.into_line()).await;
            }
        }
    }
}

/// Returns once the daemon is stopping, and the connection's calls have ended by themselves.
async fn drain_when_stopping(host: &Host, calls: &TaskTracker) {
    host.stopping.cancelled().await;
    tokio::time::sleep(LAST_CALL_TIMEOUT).await;
    calls.close();
    calls.wait().await;
}
