//! Puts each question to the command in `config.toml`, by which a person answers away from the desk.

use std::collections::HashMap;
use std::io;
use std::process::Stdio;
use std::sync::Arc;

use echolot_platform::processes::{ProcessGroup, shell_command};
use echolot_proto::approvals::{Answer, AnswerApproval, Question};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;
use tokio_util::task::AbortOnDropHandle;

use crate::host::Host;

/// The name under which the log has the command's answers.
const ANSWERED_BY: &str = "the approval command";
/// The most that is read of the command's output.
const MAX_OUTPUT: u64 = 8_192;

/// Starts the command for each new question, and ends it when that question is gone. It runs as long as the daemon.
pub(crate) async fn run(host: &Arc<Host>) {
    let Some(queue) = host.engine.approvals() else { return };
    let Some(config) = &host.config else { return };
    let mut changes = queue.changes();
    let mut running = HashMap::new();
    while changes.changed().await.is_ok() {
        let waiting = queue.ids();
        running.retain(|id, _| waiting.contains(id));
        let Some(line) = config.approval_command() else { continue };
        for id in waiting {
            if !running.contains_key(&id)
                && let Some(question) = queue.find(&id)
            {
                running.insert(id, AbortOnDropHandle::new(tokio::spawn(consult(host.clone(), line.clone(), question))));
            }
        }
    }
}

/// Runs the command for one question, and gives its answer. What the command has started lives until the task is aborted.
async fn consult(host: Arc<Host>, line: String, question: Question) {
    let id = &question.id;
    let (_group, child) = match start(&host, &line) {
        Ok(started) => started,
        Err(cause) => return tracing::warn!("Question {id}: the approval command could not be started: {cause}"),
    };
    match output_of(child, &question).await.map(|output| answer_in(&output, id)) {
        Err(cause) => tracing::warn!("Question {id}: the approval command has failed: {cause}"),
        Ok(Err(Nonsense)) => tracing::warn!("Question {id}: the approval command printed neither `allow` nor `deny`"),
        Ok(Ok(None)) => {}
        Ok(Ok(Some(answer))) => {
            // Only the first answer counts, and a person may have been quicker.
            let _ = host.engine.approvals().map(|queue| queue.answer(&answer, ANSWERED_BY.to_owned()));
        }
    }
    std::future::pending().await
}

fn start(host: &Host, line: &str) -> io::Result<(ProcessGroup, Child)> {
    let environment = host.own_process.environment.iter().filter(|(name, _)| !name.starts_with("ECHOLOT_SECRET_"));
    let mut command = shell_command(line);
    command.env_clear().envs(environment).current_dir(host.engine.home().path());
    ProcessGroup::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()))
}

/// Hands the question to the child, and returns what that has printed once it has exited with 0.
async fn output_of(mut child: Child, question: &Question) -> io::Result<String> {
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let line = format!("{}\n", serde_json::to_string(question)?);
    // The command need not read its input.
    let _writing = AbortOnDropHandle::new(tokio::spawn(async move { stdin.write_all(line.as_bytes()).await }));
    let mut output = String::new();
    stdout.take(MAX_OUTPUT).read_to_string(&mut output).await?;
    let status = child.wait().await?;
    if status.success() { Ok(output) } else { Err(io::Error::other(status.to_string())) }
}

/// Output that is no answer.
#[derive(Debug, PartialEq)]
struct Nonsense;

/// Reads `allow`, or `deny` with an optional reason. A command that prints nothing has only passed the question on.
fn answer_in(output: &str, id: &str) -> Result<Option<AnswerApproval>, Nonsense> {
    let output = output.trim();
    let (word, rest) = output.split_once(|next: char| next == ':' || next.is_whitespace()).unwrap_or((output, ""));
    match word {
        _ if output.is_empty() => Ok(None),
        _ if output == "allow" => Ok(Some(AnswerApproval::plain(id, Answer::Once))),
        "deny" => Ok(Some(AnswerApproval { reason: Some(rest.to_owned()), ..AnswerApproval::plain(id, Answer::Deny) })),
        _ => Err(Nonsense),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_one_word_allows() {
        for (output, expected) in [
            ("allow\r\n", Ok(Some(Answer::Once))),
            ("deny: not today", Ok(Some(Answer::Deny))),
            ("\n", Ok(None)),
            ("allow always", Err(Nonsense)),
            ("allow\ndeny", Err(Nonsense)),
            ("allowed", Err(Nonsense)),
            ("do not allow", Err(Nonsense)),
        ] {
            assert_eq!(answer_in(output, "1").map(|given| given.map(|given| given.answer)), expected, "{output:?}");
        }
    }
}
