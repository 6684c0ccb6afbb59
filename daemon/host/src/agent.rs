//! An agent's connection: letting it in, serving it, and handing it back to its shim in order.

use std::sync::Arc;
use std::time::Duration;

use echolot_mcp_server::{AgentServer, IncomingLine};
use echolot_ops::Agent;
use echolot_proto::serve::{ServeOptions, Serving};
use echolot_proto::{Caller, Code, Error, Result};
use futures_util::Stream;
use tokio::sync::mpsc;

use crate::config::ConfigFile;
use crate::host::Host;

/// How soon a connected agent notices that agents were turned off.
const CONFIG_POLL_INTERVAL: Duration = Duration::from_secs(2);

/// Makes the MCP server for an agent that connects. If the daemon's settings keep agents out, or have a mistake, the
/// agent is declined, and its shim goes headless.
pub(crate) fn admit(host: &Host, caller: Arc<Caller>, mut options: ServeOptions) -> Result<(AgentServer, Serving)> {
    if let Some(config) = &host.config {
        if let Some(mistake) = config.mistake() {
            return Err(Error { code: Code::Declined, ..mistake });
        }
        config.ensure_agents_enabled()?;
    }
    let warnings = if caller.agent_mark().is_some() { hold_to_shell_policy(host, &mut options)? } else { Vec::new() };
    let (agent, mut serving) = Agent::connect(&host.engine, caller, options, &echolot_mcp_server::OwnToolbox)?;
    serving.warnings.extend(warnings);
    Ok((AgentServer::new(agent), serving))
}

/// Takes back the options that would loosen the policy of a `serve` in an agent's shell, with a warning for each.
fn hold_to_shell_policy(host: &Host, options: &mut ServeOptions) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    let loosest = host.shell_policy()?;
    if options.policy > loosest {
        warnings.push(format!("This is an agent's shell, so the policy is `{loosest}` and not `{}`.", options.policy));
        options.policy = loosest;
    }
    if options.trust_workspace_policy {
        warnings.push("This is an agent's shell, so --trust-workspace-policy does not count.".to_owned());
        options.trust_workspace_policy = false;
    }
    Ok(warnings)
}

/// Serves an agent until its connection ends, or the daemon has handed it back.
pub(crate) async fn serve(
    host: &Host,
    server: AgentServer,
    incoming: impl Stream<Item = IncomingLine>,
    outgoing: mpsc::Sender<String>,
) {
    tokio::select! {
        () = server.serve(incoming, outgoing.clone()) => {}
        () = hand_back_when_due(host, &server, &outgoing) => {}
        () = host.stop.cancelled() => {}
    }
    server.close().await;
}

/// Tells the shim to find another host once the daemon stops or turns agents off.
///
/// The shim closes the connection when its open calls have their answers. This returns if that takes too long.
async fn hand_back_when_due(host: &Host, server: &AgentServer, outgoing: &mpsc::Sender<String>) {
    let Some(config) = &host.config else {
        // A headless host keeps its agent to the end.
        return std::future::pending().await;
    };
    let reason = match host.stopping.run_until_cancelled(wait_until_agents_disabled(config)).await {
        Some(refusal) => refusal.message,
        None => "The daemon is stopping.".to_owned(),
    };
    server.hand_over(reason, outgoing).await;
    tokio::time::sleep(config.current().drain_timeout()).await;
}

async fn wait_until_agents_disabled(config: &ConfigFile) -> Error {
    loop {
        tokio::time::sleep(CONFIG_POLL_INTERVAL).await;
        if let Err(refusal) = config.ensure_agents_enabled() {
            return refusal;
        }
    }
}
