mod logs;
mod process;
mod service;

use std::process::ExitCode;

use echolot_proto::daemon::Status;
use echolot_proto::{Code, Error, Result, wire};
use serde_json::json;

pub use process::{spawn, stop};

use crate::invocation::Invocation;
use crate::{output, render};
use process::status;
use service::Service;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start the daemon in the background
    Start,
    /// End the daemon. Calls under way may finish, and waiting questions are withdrawn
    Stop,
    /// Stop the daemon and start it again, as after an upgrade. Agents stay connected
    Restart,
    /// Show what the daemon holds. Exits with 1 when it is not running
    Status,
    /// Print the daemon's log
    Logs(logs::Options),
    /// Start the daemon now and at every login, as a systemd user unit or a launchd agent
    Install {
        /// Only print the service's file
        #[arg(long)]
        print: bool,
    },
    /// Stop the daemon's service and remove it. The state directory stays
    Uninstall,
    /// Run the daemon in the foreground, as `echolotd` does
    Run {
        /// Leave the terminal's session, so that closing the terminal does not end it
        #[arg(long, hide = true)]
        detach: bool,
    },
}

impl Command {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        invocation.refuse_headless()?;
        let report = |json, text: String| if invocation.json { output::print_json(&json) } else { output::print(text) };
        match self {
            Self::Run { detach } => {
                if detach {
                    rustix::process::setsid().map_err(|cause| Error::io("leave the terminal", cause))?;
                }
                echolot_host::run_daemon(invocation.caller.clone(), invocation.program.clone()).await?;
            }
            Self::Start => {
                let (pid, is_new) = start(invocation).await?;
                let state = if is_new { "started" } else { "is running already" };
                let text = format!("The daemon {state} (pid {pid}). Answer agents with `echolot approvals`.");
                report(json!({"pid": pid, "started": is_new}), text)?;
            }
            Self::Stop => match stop(invocation).await? {
                None => report(json!({"stopped": false}), "The daemon is not running.".to_owned())?,
                Some(pid) => report(json!({"pid": pid, "stopped": true}), format!("The daemon stopped (pid {pid})."))?,
            },
            Self::Restart => {
                let state = if stop(invocation).await?.is_some() { "restarted" } else { "started" };
                let (pid, _) = start(invocation).await?;
                report(json!({"pid": pid, "started": true}), format!("The daemon {state} (pid {pid})."))?;
            }
            Self::Status => {
                let status = status(invocation).await?;
                report(wire::encode(&status)?, render::daemon::status(&status))?;
            }
            Self::Logs(options) => logs::run(options, invocation).await?,
            Self::Install { print: true } => output::print_bytes(Service::of(invocation)?.text.as_bytes())?,
            Self::Install { print: false } => {
                let service = Service::of(invocation)?;
                let Status { pid, .. } = service.install(invocation).await?;
                let text = format!("Installed {}. The daemon runs (pid {pid}), and starts at login.", service.shown());
                report(json!({"file": service.file, "pid": pid}), text)?;
            }
            Self::Uninstall => {
                let service = Service::of(invocation)?;
                let removed = service.uninstall().await?;
                let text = if removed { "Stopped the service, and removed" } else { "No service is installed as" };
                report(json!({"file": service.file, "removed": removed}), format!("{text} {}.", service.shown()))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Returns its process id, and whether this command started it.
async fn start(invocation: &Invocation) -> Result<(u32, bool)> {
    match status(invocation).await {
        Err(error) if error.code == Code::NoDaemon => {}
        running => return Ok((running?.pid, false)),
    }
    // Through its service manager if it has one, which then also restarts it after a crash.
    if let Some(service) = Service::of(invocation).ok().filter(Service::is_installed) {
        match service.start(invocation).await {
            Ok(status) => return Ok((status.pid, true)),
            Err(error) => output::warn(format_args!("Starting the daemon without its service. {}", error.message)),
        }
    }
    let (status, child) = spawn(invocation, false).await?;
    Ok((status.pid, child.id() == Some(status.pid)))
}
