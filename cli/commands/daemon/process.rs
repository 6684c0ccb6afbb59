//! Starting the daemon as a process of its own, and waiting for it to come or go.

use std::fs::File;
use std::process::Stdio;
use std::time::{Duration, Instant};

use echolot_proto::daemon::{GetStatus, Status, Stop};
use echolot_proto::hello::Role;
use echolot_proto::{Code, Error, Home, Result};
use tokio::io::AsyncReadExt;
use tokio::process::Child;

use crate::client::Client;
use crate::invocation::Invocation;

const START_PATIENCE: Duration = Duration::from_secs(15);
/// Longer than the longest drain.
const STOP_PATIENCE: Duration = Duration::from_secs(75);
const POLL: Duration = Duration::from_millis(10);

/// What the daemon inherits. Secrets and proxies come with each connection instead, and stay with it.
const INHERITED: &[&str] =
    &["HOME", "PATH", "LANG", "TMPDIR", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY"];

pub async fn status(invocation: &Invocation) -> Result<Status> {
    Client::to_daemon(invocation, Role::Control).await?.call(GetStatus {}).await
}

/// Returns once a daemon answers. With `temporary`, dropping the child ends it.
pub async fn spawn(invocation: &Invocation, temporary: bool) -> Result<(Status, Child)> {
    let home = invocation.home()?;
    home.create()?;
    // The last one has given up its socket, and may still be letting calls end.
    let deadline = Instant::now() + STOP_PATIENCE;
    while is_locked(&home) && !home.socket().exists() && Instant::now() < deadline {
        tokio::time::sleep(POLL).await;
    }
    let inherited = invocation.caller.environment.iter().filter(|(name, _)| INHERITED.contains(&name.as_str()));
    // This binary and not `echolotd`, which `cargo run` does not build and a single-file install lacks.
    let mut command = tokio::process::Command::new(&invocation.program);
    command.args(["daemon", "run"]).args((!temporary).then_some("--detach")).kill_on_drop(temporary);
    command.env_clear().envs(inherited).env("ECHOLOT_HOME", home.path()).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|cause| Error::io("start the daemon", cause))?;

    let (mut errors, mut said) = (child.stderr.take(), String::new());
    let ended = async {
        if let Some(errors) = &mut errors {
            let _ = errors.read_to_string(&mut said).await;
        }
        let _ = child.wait().await;
        // It may have lost the lock to another one that was started at the same moment, and is about to answer.
        if is_locked(&home) {
            std::future::pending().await
        }
    };
    let outcome = tokio::select! {
        outcome = until_it_answers(invocation) => outcome,
        () = ended => Err(did_not_start()),
    };
    let cause = said.rsplit_once("error: ").and_then(|(_, cause)| cause.lines().next());
    match (outcome, cause) {
        (Err(error), Some(cause)) => Err(Error { message: format!("{} {cause}", error.message), ..error }),
        (outcome, _) => Ok((outcome?, child)),
    }
}

pub async fn until_it_answers(invocation: &Invocation) -> Result<Status> {
    let deadline = Instant::now() + START_PATIENCE;
    while Instant::now() < deadline {
        if let Ok(status) = status(invocation).await {
            return Ok(status);
        }
        tokio::time::sleep(POLL).await;
    }
    Err(did_not_start())
}

fn did_not_start() -> Error {
    Error::new(Code::NoDaemon, "The daemon did not start.").hint("See `echolot daemon logs`.")
}

/// Returns its process id once it has let go of its lock, so that another can start right away. `None` if none ran.
pub async fn stop(invocation: &Invocation) -> Result<Option<u32>> {
    let pid = match Client::to_daemon(invocation, Role::Control).await {
        Err(error) if error.code == Code::NoDaemon => return Ok(None),
        daemon => daemon?.call(Stop {}).await?,
    };
    let (home, deadline) = (invocation.home()?, Instant::now() + STOP_PATIENCE);
    // If it answers again, that is the next one.
    while is_locked(&home) && !status(invocation).await.is_ok_and(|status| status.pid != pid) {
        if Instant::now() > deadline {
            let hint = format!("End it with `kill -KILL {pid}`.");
            return Err(Error::new(Code::Conflict, "The daemon has not ended yet.").hint(hint));
        }
        tokio::time::sleep(POLL).await;
    }
    Ok(Some(pid))
}

fn is_locked(home: &Home) -> bool {
    File::open(home.lock()).is_ok_and(|file| file.try_lock_shared().is_err())
}
