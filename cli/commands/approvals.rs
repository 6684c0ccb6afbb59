//! `approvals`: answers agents' questions, and manages what is allowed for always.

use std::process::ExitCode;
use std::time::Duration;

use echolot_proto::approvals::{
    Answer, AnswerApproval, ListApprovals, ListPersistentApprovals, Question, RevokePersistentApprovals, WatchApprovals,
};
use echolot_proto::hello::Role;
use echolot_proto::{Code, Error, Result};
use tokio::sync::watch;

use crate::approval_prompt::ask_approval;
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::output::{self, FAINT, paint};
use crate::prompt::Keyboard;
use crate::{pager, render};

/// The person may still be typing an answer to a question that has vanished, and the next one must not get that.
const PAUSE_AFTER_WITHDRAWAL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct ApprovalsOptions {
    #[command(subcommand)]
    command: Option<ApprovalsCommand>,
}

#[derive(clap::Subcommand)]
enum ApprovalsCommand {
    /// Show the questions that wait
    List,
    /// Show all of one question, with nothing folded
    Show {
        /// The question's id
        id: String,
    },
    /// Allow what a question asks. Needs a terminal
    Allow {
        /// The question's id
        id: String,
        /// Also allow what the question names for this agent connection, until that ends
        #[arg(long, group = "lasting")]
        session: bool,
        /// Also allow the same values for every agent, until the request or the tool changes
        #[arg(long, group = "lasting")]
        always: bool,
        /// Let this value be anything. `body`, `query` and `arguments` free all of theirs. Can be repeated
        #[arg(long, value_name = "NAME", requires = "lasting")]
        any: Vec<String>,
    },
    /// Deny what a question asks
    Deny {
        /// The question's id
        id: String,
        /// Why, which the agent is told
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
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

pub async fn run(options: ApprovalsOptions, invocation: &Invocation) -> Result<ExitCode> {
    match options.command {
        None if invocation.caller.terminal && !invocation.json => answer_interactively(invocation).await,
        None | Some(ApprovalsCommand::List) => {
            let questions = HostClient::to_daemon(invocation, Role::Control).await?.call(ListApprovals {}).await?;
            output::result(invocation.json, &questions, || render::approvals::list(&questions, invocation.is_marked()))
        }
        Some(ApprovalsCommand::Show { id }) => show(&id, invocation).await,
        Some(ApprovalsCommand::Allow { id, session, always, any }) => {
            let answer = match (session, always) {
                (true, _) => Answer::Session,
                (_, true) => Answer::Always,
                _ => Answer::Once,
            };
            answer_one(AnswerApproval { id, answer, any, reason: None }, invocation).await
        }
        Some(ApprovalsCommand::Deny { id, reason }) => {
            answer_one(AnswerApproval { id, answer: Answer::Deny, any: Vec::new(), reason }, invocation).await
        }
        Some(ApprovalsCommand::Always) => {
            let approvals = HostClient::control(invocation).await?.call(ListPersistentApprovals {}).await?;
            output::result(invocation.json, &approvals, || render::approvals::persistent(&approvals, ""))
        }
        Some(ApprovalsCommand::Revoke { id, .. }) => {
            let revoked = HostClient::control(invocation).await?.call(RevokePersistentApprovals { id }).await?;
            output::result(invocation.json, &revoked, || render::approvals::persistent(&revoked, "Revoked "))
        }
    }
}

async fn show(id: &str, invocation: &Invocation) -> Result<ExitCode> {
    let questions = HostClient::to_daemon(invocation, Role::Control).await?.call(ListApprovals {}).await?;
    let question = questions.iter().find(|question| question.id == id).ok_or_else(|| {
        Error::new(Code::NotFound, format!("No question `{id}` is waiting.")).hint("See `echolot approvals list`.")
    })?;
    if invocation.json {
        output::print_json(question)?;
    } else {
        pager::show(&render::approvals::whole(question), &invocation.caller)?;
    }
    Ok(ExitCode::SUCCESS)
}

async fn answer_one(answer: AnswerApproval, invocation: &Invocation) -> Result<ExitCode> {
    let answered = HostClient::to_daemon(invocation, Role::Control).await?.call(answer).await?;
    output::result(invocation.json, &answered, || render::approvals::answered(&answered))
}

/// Shows each question as it comes, until Ctrl-C. One connection watches the queue, and another answers.
async fn answer_interactively(invocation: &Invocation) -> Result<ExitCode> {
    let mut daemon = HostClient::to_daemon(invocation, Role::Control).await?;
    let mut watcher = HostClient::to_daemon(invocation, Role::Control).await?;
    let (queue_sender, queue) = watch::channel(Vec::new());
    let watching = watcher.stream(WatchApprovals {}, |questions| {
        queue_sender.send_replace(questions);
        Ok(())
    });
    tokio::select! {
        biased;
        () = invocation.interrupted.cancelled() => {}
        outcome = watching => {
            let stopped = Error::new(Code::NoDaemon, "The daemon stopped.").hint("Start it with `echolot daemon start`.");
            return Err(outcome.err().filter(|error| error.code == Code::Refused).unwrap_or(stopped));
        }
        outcome = answer_each(&mut daemon, queue, invocation) => outcome?,
    }
    // The shell's prompt is to start on a line of its own.
    output::note("");
    Ok(ExitCode::SUCCESS)
}

/// Puts one question after another to the person, and returns when the terminal is closed.
async fn answer_each(
    daemon: &mut HostClient,
    mut queue: watch::Receiver<Vec<Question>>,
    invocation: &Invocation,
) -> Result<()> {
    let mut keyboard = Keyboard::open();
    loop {
        // The daemon is asked for its queue, since the watch may not have caught up with the last answer.
        queue.mark_unchanged();
        let Some(question) = daemon.call(ListApprovals {}).await?.into_iter().next() else {
            output::note(paint(FAINT, "Waiting for questions from agents. Ctrl-C ends this."));
            tokio::select! {
                () = wait_for_change(&mut queue, |questions| !questions.is_empty()) => continue,
                () = keyboard.closed() => return Ok(()),
            }
        };

        keyboard.discard_typed();
        output::print(format_args!("\n{}\n", render::approvals::question(&question)))?;
        let is_gone = |questions: &[Question]| questions.iter().all(|waiting| waiting.id != question.id);
        let answer = tokio::select! {
            answer = ask_approval(&mut keyboard, &question, &invocation.caller) => answer,
            () = wait_for_change(&mut queue, is_gone) => {
                let notice = paint(FAINT, "That question is gone: answered elsewhere, withdrawn or expired.");
                output::note(format_args!("\n{notice}"));
                tokio::time::sleep(PAUSE_AFTER_WITHDRAWAL).await;
                continue;
            }
        };

        let Some(answer) = answer else { return Ok(()) };
        match daemon.call(answer).await {
            Ok(answered) => output::print(render::approvals::answered(&answered))?,
            Err(error) if error.code == Code::NotFound => output::warn(error.message),
            // An answer that could not be kept leaves its question waiting, so that comes again.
            Err(error) if daemon.call(ListApprovals {}).await.is_ok() => output::warn(error),
            Err(error) => return Err(error),
        }
    }
}

/// Waits for a change to the queue after which `condition` holds, or for the end of the watch.
async fn wait_for_change(queue: &mut watch::Receiver<Vec<Question>>, condition: impl Fn(&[Question]) -> bool) {
    while queue.changed().await.is_ok() {
        if condition(&queue.borrow_and_update()) {
            return;
        }
    }
}
