use std::fs::File;
use std::process::{ExitCode, Stdio};
use std::time::{Duration, Instant};

use echolot_proto::daemon::{GetStatus, Status, Stop};
use echolot_proto::hello::Role;
use echolot_proto::{Code, Error, Result};
use serde_json::json;
use tokio::process::Child;

use crate::client::Client;
use crate::invocation::Invocation;
use crate::{output, render};

const PATIENCE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(10);

/// What the daemon inherits. Secrets and proxies come with each connection instead, and stay with it.
const INHERITED: &[&str] = &["HOME", "PATH", "LANG", "TMPDIR", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start the daemon in the background
    Start,
    /// End the daemon. Waiting questions are withdrawn
    Stop,
    /// Show what the daemon holds. Exits with 1 when it is not running
    Status,
    /// Run the daemon in the foreground, as `echolotd` does
    Run {
        /// Leave the terminal's session, so that closing the terminal does not end it
        #[arg(long, hide = true)]
        detach: bool,
    },
}

impl Command {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let report = |json, text: String| if invocation.json { output::print_json(&json) } else { output::print(text) };
        match self {
            Self::Run { detach } => {
                if detach {
                    rustix::process::setsid().map_err(|cause| Error::io("leave the terminal", cause))?;
                }
                echolot_host::run_daemon(invocation.home()?, invocation.program.clone()).await?;
            }
            Self::Start => {
                let (pid, is_new) = match status(invocation).await {
                    Err(error) if error.code == Code::NoDaemon => {
                        let (status, child) = start(invocation, false).await?;
                        (status.pid, child.id() == Some(status.pid))
                    }
                    running => (running?.pid, false),
                };
                let state = if is_new { "started" } else { "is running already" };
                let text = format!("The daemon {state} (pid {pid}). Answer agents with `echolot approvals`.");
                report(json!({"pid": pid, "started": is_new}), text)?;
            }
            Self::Stop => match stop(invocation).await {
                Err(error) if error.code == Code::NoDaemon => report(json!({"stopped": false}), error.message)?,
                stopped => {
                    let pid = stopped?;
                    report(json!({"pid": pid, "stopped": true}), format!("The daemon stopped (pid {pid})."))?;
                }
            },
            Self::Status => {
                let status = status(invocation).await?;
                report(echolot_proto::wire::encode(&status)?, render::daemon::status(&status))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn status(invocation: &Invocation) -> Result<Status> {
    Client::to_daemon(invocation, Role::Control).await?.call(GetStatus {}).await
}

/// Returns once a daemon answers. With `temporary`, dropping the child ends it.
pub async fn start(invocation: &Invocation, temporary: bool) -> Result<(Status, Child)> {
    let home = invocation.home()?;
    home.create()?;
    let log = File::options().create(true).append(true).open(home.log());
    let log = log.map_err(|cause| Error::io(format_args!("write {}", home.log().display()), cause))?;
    let inherited = invocation.caller.environment.iter().filter(|(name, _)| INHERITED.contains(&name.as_str()));
    // This binary and not `echolotd`, which `cargo run` does not build and a single-file install lacks.
    let mut command = tokio::process::Command::new(&invocation.program);
    command.args(["daemon", "run"]).args((!temporary).then_some("--detach")).kill_on_drop(temporary);
    command.env_clear().envs(inherited).env("ECHOLOT_HOME", home.path()).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
    let mut child = command.spawn().map_err(|cause| Error::io("start the daemon", cause))?;

    let mut deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Ok(status) = status(invocation).await {
            return Ok((status, child));
        }
        // It may have lost the lock to another one that was started at the same moment, and is about to answer.
        if child.try_wait().is_ok_and(|exit| exit.is_some()) {
            deadline = deadline.min(Instant::now() + Duration::from_secs(2));
        }
        tokio::time::sleep(POLL).await;
    }
    let log = std::fs::read_to_string(home.log()).unwrap_or_default();
    let cause = log.rsplit_once("error: ").map_or("", |(_, cause)| cause.lines().next().unwrap_or_default());
    Err(Error::new(Code::NoDaemon, format!("The daemon did not start. {cause}"))
        .hint(format!("See {}.", home.log().display())))
}

/// Returns its process id once it has let go of its lock, so that another can start right away.
pub async fn stop(invocation: &Invocation) -> Result<u32> {
    let pid = Client::to_daemon(invocation, Role::Control).await?.call(Stop {}).await?;
    let (lock, deadline) = (invocation.home()?.lock(), Instant::now() + PATIENCE);
    while File::open(&lock).is_ok_and(|file| file.try_lock_shared().is_err()) {
        if Instant::now() > deadline {
            return Err(
                Error::new(Code::Conflict, "The daemon has not ended yet.").hint(format!("End it with `kill {pid}`."))
            );
        }
        tokio::time::sleep(POLL).await;
    }
    Ok(pid)
}
