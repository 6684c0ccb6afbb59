//! `setup`: takes a workspace to a working agent, or takes that back. It shows each change before it makes any.

mod adoption;
mod secrets;

use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::hello::Role;
use echolot_proto::setup::{ApplySetup, McpClient, PlanSetup, Purpose, ServiceFile, SetupPlan};
use echolot_proto::{Code, Error, Result};

use super::daemon::{LoginService, ensure_running};
use super::mcp::serve::AccessOptions;
use super::mcp::setup::{client_parser, server_options};
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::prompt::Keyboard;
use crate::render::setup::{DaemonOutcome, SetupReport};
use crate::{daemon_process, output, render};

const MAX_NAME: usize = 64;

#[derive(clap::Args)]
pub struct SetupOptions {
    /// The clients to set up [default: all that are installed]
    #[arg(value_name = "CLIENT")]
    #[arg(value_parser = client_parser(McpClient::ALL.iter().copied().filter(|client| *client != McpClient::Mcpb)))]
    clients: Vec<McpClient>,
    /// Make the changes without asking. Without this and without a terminal, they are only shown
    #[arg(short, long)]
    yes: bool,
    /// Also turn on the client's sandbox, which keeps its shell from the keyring, the daemon and the network
    #[arg(long)]
    sandbox: bool,
    /// Move the clients' own MCP servers behind Echolot, and their tokens into the keyring. It needs no workspace
    #[arg(long, conflicts_with_all = ["workspace", "name", "sandbox", "env", "toolsets", "tools"])]
    adopt: bool,
    /// Take back what setup has changed for this workspace, or put adopted servers back
    #[arg(long, conflicts_with_all = ["name", "env", "policy", "toolsets", "tools"])]
    undo: bool,
    /// The workspace's folder [default: this folder, or the one *.echolot folder in it]
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// The server's name in the clients [default: echolot-<workspace>]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    #[command(flatten)]
    access: AccessOptions,
}

pub async fn run(options: SetupOptions, invocation: &Invocation) -> Result<ExitCode> {
    let SetupOptions { clients, yes, sandbox, adopt, undo, workspace, name, access } = options;
    if adopt && !undo && invocation.headless {
        return Err(Error::usage("Adopted servers need the daemon, which asks you about their calls.")
            .hint("Leave --headless out."));
    }
    let uses_daemon = !undo && !invocation.headless;
    let server = server_options(workspace, name, access, invocation);
    let mut request = PlanSetup { clients, server, sandbox, undo, adopt, unconfined: Vec::new(), service: None };
    let mut without_service = None;
    if uses_daemon {
        match service_file(invocation).await {
            Ok(service) => request.service = Some(service),
            Err(error) => without_service = Some(skipped_login(&error)),
        }
    }

    // The clients' files are read and written in this process, with the person's own rights, and not in the daemon.
    let mut host = HostClient::headless(invocation, Role::Control).await?;
    let mut plan = host.call(request.clone()).await?;
    request.unconfined = adoption::ask_about_confined(&plan, yes, invocation).await;
    if !request.unconfined.is_empty() {
        plan = host.call(request.clone()).await?;
    }
    let mut report = SetupReport { applied: false, undo, plan, daemon: None, secrets: Vec::new() };
    report.plan.skipped.extend(without_service);
    if !undo && !adopt {
        report.secrets = secrets::survey(&report.plan, invocation).await?;
    }
    let starts_daemon = uses_daemon && daemon_process::status(invocation).await.is_err();
    let preview = render::setup::preview(&report, starts_daemon);
    if !invocation.json {
        output::print(&preview)?;
    }

    let is_agent = invocation.caller.agent_mark().is_some();
    let has_work = !report.plan.changes.is_empty() || starts_daemon || report.has_secrets_to_store();
    if is_agent || has_work && !yes && !invocation.caller.terminal {
        return finish(&report, render::setup::only_shown(is_agent, undo), invocation);
    }
    if has_work && !yes {
        if invocation.json {
            output::note(&preview);
        }
        confirm(invocation).await?;
    }

    let shown_problems = report.plan.problems.len();
    let shown_skips = report.plan.skipped.len();
    apply(request, &mut host, &mut report, invocation).await?;
    finish(&report, render::setup::outcome(&report, shown_skips, shown_problems), invocation)
}

/// Makes the changes to files, starts the daemon and stores the secrets. What goes wrong is added to the report.
async fn apply(
    request: PlanSetup,
    host: &mut HostClient,
    report: &mut SetupReport,
    invocation: &Invocation,
) -> Result<()> {
    let plan = &mut report.plan;
    let has_service = request.service.is_some();
    if removes_service(plan)
        && let Err(error) = LoginService::of(invocation)?.disable().await
    {
        plan.skipped.push(error.message);
    }
    let is_adoption = request.adopt && !request.undo;
    if is_adoption {
        ensure_running(invocation).await?;
    }
    let applied = host.call(ApplySetup { request, shown: plan.changes.clone() }).await?;
    plan.changes = applied.changes;
    plan.problems = applied.problems;
    report.applied = true;
    if report.undo {
        adoption::close_discarded(plan, invocation).await;
        return Ok(());
    }
    if !invocation.headless {
        report.daemon = start_daemon(has_service, plan, invocation).await;
    }
    if is_adoption {
        adoption::check_servers(plan, host).await;
    } else {
        report.secrets = secrets::settle(plan, invocation).await?;
    }
    Ok(())
}

async fn service_file(invocation: &Invocation) -> Result<ServiceFile> {
    let service = LoginService::of(invocation)?;
    service.probe_manager().await?;
    Ok(ServiceFile { file: service.file, text: service.text })
}

fn skipped_login(error: &Error) -> String {
    format!("The daemon will not start at login, since no service manager took it. {error}")
}

async fn confirm(invocation: &Invocation) -> Result<()> {
    let mut keyboard = Keyboard::open();
    match invocation.interrupted.run_until_cancelled(keyboard.confirm("\nGo ahead?")).await {
        Some(true) => Ok(()),
        _ => Err(Error::new(Code::Cancelled, "Nothing was changed.")),
    }
}

fn removes_service(plan: &SetupPlan) -> bool {
    plan.changes.iter().any(|change| change.purpose == Purpose::Service && change.after.is_none())
}

/// Starts the daemon unless it runs. One that runs is never restarted, since it may hold secrets in its memory.
async fn start_daemon(has_service: bool, plan: &mut SetupPlan, invocation: &Invocation) -> Option<DaemonOutcome> {
    let mut at_login = false;
    if let Some(service) = LoginService::of(invocation).ok().filter(|service| has_service && service.is_installed()) {
        match service.enable().await {
            Ok(()) => at_login = true,
            Err(error) => plan.skipped.push(skipped_login(&error)),
        }
    }
    match ensure_running(invocation).await {
        Ok(daemon) => Some(DaemonOutcome { pid: daemon.pid, started: daemon.is_new, at_login }),
        Err(error) => {
            plan.problems.push(error.to_string());
            None
        }
    }
}

fn finish(report: &SetupReport, text: String, invocation: &Invocation) -> Result<ExitCode> {
    output::result(invocation.json, report, || text)?;
    Ok(output::exit_code(report.plan.problems.is_empty()))
}

/// A name must do as that of a skill, and Gemini CLI's rules misread one with an underscore.
fn parse_name(text: &str) -> Result<String, String> {
    let is_plain = text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    if is_plain && (1..=MAX_NAME).contains(&text.len()) {
        return Ok(text.to_owned());
    }
    Err(format!("give up to {MAX_NAME} lower-case letters, digits and hyphens"))
}
