use std::process::ExitCode;
use std::time::Duration;

use echolot_proto::approvals::{
    Answer, AnswerApproval, ListApprovals, ListStanding, Question, RevokeStanding, WatchApprovals,
};
use echolot_proto::hello::Role;
use echolot_proto::{Code, Error, Result};
use tokio::sync::watch;

use crate::client::Client;
use crate::invocation::Invocation;
use crate::output::{self, FAINT, paint};
use crate::prompt::Keyboard;
use crate::render;

/// After a question vanishes, an answer meant for it may still be on its way from the fingers.
const PAUSE_AFTER_WITHDRAWAL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the questions that wait
    List,
    /// Allow what a question asks. Needs a terminal
    Allow {
        /// The question's id
        id: String,
        /// Also allow the same again, until this agent connection ends
        #[arg(long)]
        session: bool,
        /// Also allow this saved request for every agent, until the request changes
        #[arg(long, conflicts_with = "session")]
        always: bool,
    },
    /// Deny what a question asks
    Deny {
        /// The question's id
        id: String,
    },
    /// Show what you have allowed for always
    Always,
    /// Take back what you have allowed for always
    Revoke {
        /// Its id, from `approvals always`
        #[arg(required_unless_present = "all")]
        id: Option<String>,
        /// All of them
        #[arg(long, conflicts_with = "id")]
        all: bool,
    },
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let (daemon, json) = (Client::to_daemon(invocation, Role::Control), invocation.json);
    let (id, answer) = match options.command {
        None if invocation.caller.terminal && !json => return prompt(daemon.await?, invocation).await,
        None | Some(Command::List) => {
            let questions = daemon.await?.call(ListApprovals {}).await?;
            return output::result(json, &questions, || render::approvals::list(&questions));
        }
        Some(Command::Always) => {
            let all = Client::control(invocation).await?.call(ListStanding {}).await?;
            return output::result(json, &all, || render::approvals::standing(&all, ""));
        }
        Some(Command::Revoke { id, .. }) => {
            let revoked = Client::control(invocation).await?.call(RevokeStanding { id }).await?;
            return output::result(json, &revoked, || render::approvals::standing(&revoked, "Revoked "));
        }
        Some(Command::Allow { id, always: true, .. }) => (id, Answer::Always),
        Some(Command::Allow { id, session, .. }) => (id, if session { Answer::Session } else { Answer::Once }),
        Some(Command::Deny { id }) => (id, Answer::Deny),
    };
    let question = daemon.await?.call(AnswerApproval { id, answer }).await?;
    let answered = serde_json::json!({"id": question.id, "answer": answer, "summary": question.summary});
    output::result(json, &answered, || render::approvals::answered(&question, answer))
}

async fn prompt(mut daemon: Client, invocation: &Invocation) -> Result<ExitCode> {
    let (latest, queue) = watch::channel(Vec::new());
    let mut watcher = Client::to_daemon(invocation, Role::Control).await?;
    let watching = watcher.stream(WatchApprovals {}, |questions| {
        latest.send_replace(questions);
        Ok(())
    });
    tokio::select! {
        biased;
        () = invocation.interrupted.cancelled() => {}
        _ = watching => return Err(Error::new(Code::NoDaemon, "The daemon stopped.").hint("Start it with `echolot daemon start`.")),
        answered = answer_each(&mut daemon, queue) => answered?,
    }
    output::note("");
    Ok(ExitCode::SUCCESS)
}

/// Returns when the terminal is closed.
async fn answer_each(daemon: &mut Client, mut queue: watch::Receiver<Vec<Question>>) -> Result<()> {
    let mut keyboard = Keyboard::open();
    loop {
        // Asked anew, since the watch may not have caught up with the last answer.
        queue.mark_unchanged();
        let Some(question) = daemon.call(ListApprovals {}).await?.into_iter().next() else {
            output::note(paint(FAINT, "Waiting for questions from agents. Ctrl-C ends this."));
            tokio::select! {
                () = until(&mut queue, |questions| !questions.is_empty()) => continue,
                () = keyboard.closed() => return Ok(()),
            }
        };
        keyboard.discard_typed();
        output::print(format_args!("\n{}\n", render::approvals::question(&question)))?;
        let answer = tokio::select! {
            answer = keyboard.answer(&question) => answer,
            () = until(&mut queue, |questions| questions.iter().all(|each| each.id != question.id)) => {
                output::note(format_args!("\n{}", paint(FAINT, "That question is gone: answered elsewhere, withdrawn or expired.")));
                tokio::time::sleep(PAUSE_AFTER_WITHDRAWAL).await;
                continue;
            }
        };
        let Some(answer) = answer else { return Ok(()) };
        match daemon.call(AnswerApproval { id: question.id, answer }).await {
            Ok(question) => output::print(render::approvals::answered(&question, answer))?,
            Err(error) if error.code == Code::NotFound => output::warn(error.message),
            Err(error) => return Err(error),
        }
    }
}

/// Waits for a change to the queue after which `holds`.
async fn until(queue: &mut watch::Receiver<Vec<Question>>, holds: impl Fn(&[Question]) -> bool) {
    while queue.changed().await.is_ok() && !holds(&queue.borrow_and_update()) {}
}
