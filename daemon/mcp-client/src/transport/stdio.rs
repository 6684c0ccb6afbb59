//! A server that runs as a child process and talks on its standard streams.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use echolot_proto::inspect::LogKind;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::framing::{Framer, Piece};
use super::launch;
use super::process::Group;
use super::stderr::Stderr;
use crate::inbox::Inbox;
use crate::{Cause, Command, Failure, MAX_MESSAGE, lock};

/// How many lines in a row may be something else than a message.
const MAX_STRAY_LINES: usize = 100_000;
/// How long to wait for the rest of a line, of stderr, or for the exit that follows the end of stdout.
const SETTLE: Duration = Duration::from_millis(250);

pub(crate) struct Stdio {
    inbox: Arc<Inbox>,
    /// Taken away to close the server's input.
    lines: Mutex<Option<mpsc::Sender<String>>>,
    stderr: Stderr,
    group: Group,
    /// Ends when the child has exited and nothing holds its output open.
    running: TaskTracker,
    exited: CancellationToken,
    _tasks: [AbortOnDropHandle<()>; 3],
}

impl Stdio {
    pub fn start(command: &Command, inbox: &Arc<Inbox>) -> Result<Self, Failure> {
        let (group, mut child) = launch::spawn(command)?;
        let words = [std::slice::from_ref(&command.program), &command.arguments].concat();
        inbox.log.event(&format!("started {} as process {}", words.join(" "), child.id().unwrap_or_default()));
        let (Some(input), Some(output), Some(errors)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three streams are piped");
        };
        let (lines, queue) = mpsc::channel(16);
        let (stderr, running, exited) = (Stderr::new(&inbox.log), TaskTracker::new(), CancellationToken::new());
        let tasks = [
            tokio::spawn(write(input, queue)),
            running.spawn(stderr.clone().drain(errors)),
            running.spawn(supervise(child, output, Arc::clone(inbox), stderr.clone(), exited.clone())),
        ];
        running.close();
        let (inbox, lines) = (Arc::clone(inbox), Mutex::new(Some(lines)));
        Ok(Self { inbox, lines, stderr, group, running, exited, _tasks: tasks.map(AbortOnDropHandle::new) })
    }

    /// A server that is gone is not reported here: the inbox learns how it ended, which says more.
    pub async fn send(&self, message: &Value) -> Result<(), Failure> {
        let Some(lines) = lock(&self.lines).clone() else { return Ok(()) };
        let line = message.to_string();
        self.inbox.log.record(LogKind::Sent, &line);
        let _ = lines.send(line + "\n").await;
        Ok(())
    }

    pub fn explain_silence(&self, failure: &mut Failure) {
        failure.message += &self.stderr.ending();
        failure.fix = "A stdio server must flush each answer, and must not wait for a terminal or listen on a port \
                       instead. If it is only slow, raise the timeout."
            .to_owned();
    }

    pub async fn close(&self) {
        lock(&self.lines).take();
        self.group.end(|| self.running.wait(), || self.exited.is_cancelled(), &self.inbox.log).await;
    }
}

/// One task writes, so that a cancelled request cannot leave half a line behind.
async fn write(mut input: ChildStdin, mut queue: mpsc::Receiver<String>) {
    while let Some(line) = queue.recv().await {
        if input.write_all(line.as_bytes()).await.is_err() {
            return;
        }
    }
}

/// Closes the inbox with the reason once no answer can come any more.
async fn supervise(
    mut child: Child,
    output: ChildStdout,
    inbox: Arc<Inbox>,
    stderr: Stderr,
    exited: CancellationToken,
) {
    let output_ended = CancellationToken::new();
    let reading = async {
        if let Err(failure) = read(output, &inbox).await {
            inbox.close(failure);
        }
        output_ended.cancel();
        if timeout(SETTLE * 2, exited.cancelled()).await.is_err() {
            let message = format!("The server closed its standard output and kept running.{}", stderr.ending());
            inbox.close(Failure::new(Cause::Exited, message, "A stdio server must keep its output open."));
        }
    };
    let waiting = async {
        let Ok(status) = child.wait().await else { return };
        exited.cancel();
        inbox.log.event(&format!("the process {}", ending(status)));
        // A launcher may exit and leave the real server on its streams.
        tokio::select! {
            () = output_ended.cancelled() => {}
            () = sleep(SETTLE), if !status.success() => {}
        }
        let _ = timeout(SETTLE, stderr.closed()).await;
        inbox.close(exit_failure(status, &stderr, &inbox));
    };
    tokio::join!(reading, waiting);
}

async fn read(mut output: ChildStdout, inbox: &Inbox) -> Result<(), Failure> {
    let (mut framer, mut chunk, mut strays) = (Framer::default(), vec![0; 64 << 10], 0);
    loop {
        let (pieces, ended) = tokio::select! {
            read = output.read(&mut chunk) => match read {
                Ok(0) | Err(_) => (framer.flush(), true),
                Ok(length) => (framer.push(&chunk[..length]), false),
            },
            // A prompt such as "Continue? " never gets its newline.
            () = sleep(SETTLE), if framer.holds_plain_text() => (framer.flush(), false),
        };
        for piece in pieces {
            strays = if matches!(piece, Piece::Stray(_)) { strays + 1 } else { 0 };
            inbox.receive(piece, None, "to stdout");
        }
        if ended {
            return Ok(());
        }
        if framer.held() > MAX_MESSAGE {
            return Err(Failure::too_long());
        }
        if strays > MAX_STRAY_LINES {
            let message = format!("The server wrote over {MAX_STRAY_LINES} lines to stdout without an MCP message.");
            return Err(Failure::new(Cause::Limit, message, "Check the command, and send logs to stderr."));
        }
    }
}

fn ending(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (Some(code), _) => format!("exited with status {code}"),
        (_, signal) => format!("was ended by signal {}", signal.unwrap_or_default()),
    }
}

fn exit_failure(status: ExitStatus, stderr: &Stderr, inbox: &Inbox) -> Failure {
    let said = stderr.ending();
    let fix = match status.code() {
        Some(127) => "A program that the command needs, such as its interpreter, is not installed or not on its PATH.",
        Some(0) => "A stdio server must run until its input closes. It may need an argument that selects stdio.",
        _ if said.is_empty() => "Run the command by itself to see why it stops.",
        _ => "Its error output should say why. It may lack an argument or an environment variable.",
    };
    let printed = inbox.oddity().map(|text| format!("\nThe last thing on its stdout: {text}")).unwrap_or_default();
    Failure::new(Cause::Exited, format!("The server {}.{printed}{said}", ending(status)), fix)
}
