//! The steps of `setup --adopt` that an ordinary `setup` does not have.

use echolot_proto::daemon::CloseWorkspace;
use echolot_proto::inspect::check::CheckServer;
use echolot_proto::inspect::{Connect, Server};
use echolot_proto::setup::{AdoptedServer, SetupPlan};
use echolot_proto::text::{shell_word, visible_line};

use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::prompt::Keyboard;

/// Returns the servers that the person lets run without their client's sandbox. `--yes` is no such answer.
pub async fn ask_about_confined(plan: &SetupPlan, has_yes: bool, invocation: &Invocation) -> Vec<String> {
    let mut unconfined = Vec::new();
    let can_ask = invocation.caller.terminal && invocation.caller.agent_mark().is_none() && !has_yes;
    for name in plan.confined.iter().filter(|_| can_ask) {
        let question =
            format!("Its client runs {} in a sandbox. Run it with all your rights instead?", visible_line(name));
        if invocation.interrupted.run_until_cancelled(Keyboard::open().confirm(&question)).await == Some(true) {
            unconfined.push(name.clone());
        }
    }
    unconfined
}

/// Connects to each adopted server, so that its tools are in a client's first list, and says which of them fail.
pub async fn check_servers(plan: &mut SetupPlan, host: &mut HostClient) {
    for AdoptedServer { name, slug, workspace, .. } in &plan.adopted {
        let connect = Connect { workspace: Some(workspace.clone()), ..Connect::to(Server::Saved(slug.clone())) };
        let target = format!("{slug} -w {}", shell_word(&workspace.to_string_lossy()));
        match host.call(CheckServer::plain(connect)).await {
            Ok(report) if report.ok => {}
            Ok(report) if report.steps.iter().any(|step| step.sign_in_required) => {
                plan.skipped.push(format!("{name} needs a sign-in of its own. Run `echolot mcp sign-in {target}`."));
            }
            _ => plan.skipped.push(format!("{name} fails its check. `echolot mcp check --server {target}` says why.")),
        }
    }
}

/// Has the daemon forget the workspaces that are gone, and end their servers. It may never have opened them.
pub async fn close_discarded(plan: &SetupPlan, invocation: &Invocation) {
    for folder in &plan.discarded {
        if let Ok(mut host) = HostClient::control(invocation).await {
            let _ = host.call(CloseWorkspace { workspace: Some(folder.clone()) }).await;
        }
    }
}
