//! `doctor`: says what works between a workspace and its agents, and what is exposed.

use std::process::ExitCode;

use echolot_proto::doctor::Diagnose;
use echolot_proto::hello::Role;
use echolot_proto::{Code, Result};

use super::arguments::WorkspaceArgument;
use super::daemon::LoginService;
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::{output, render};

pub async fn run(workspace: WorkspaceArgument, invocation: &Invocation) -> Result<ExitCode> {
    invocation.refuse_headless()?;
    let workspace = workspace.location();
    let diagnose = |daemon_error| Diagnose {
        workspace: workspace.clone(),
        program: Some(invocation.stable_program_path()),
        daemon_error,
        starts_at_login: LoginService::of(invocation).ok().map(|service| service.is_installed()),
    };
    let of_daemon = async { HostClient::to_daemon(invocation, Role::Control).await?.call(diagnose(None)).await };
    let diagnosis = match of_daemon.await {
        // A daemon that is gone, out of reach or too old is a finding, and the rest can be checked without it.
        Err(error) if matches!(error.code, Code::NoDaemon | Code::Declined | Code::Unsupported) => {
            HostClient::headless(invocation, Role::Control).await?.call(diagnose(Some(error))).await?
        }
        outcome => outcome?,
    };
    output::result(invocation.json, &diagnosis, || render::doctor::diagnosis(&diagnosis))?;
    Ok(output::exit_code(diagnosis.ok))
}
