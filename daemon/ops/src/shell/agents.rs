//! The agent connections of shells: one for each run of a client in a workspace, until that run ends.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use echolot_common::blocking;
use echolot_platform::ancestry::{ProcessIdentity, parent_of};
use echolot_proto::policy::{Policy, Toolset};
use echolot_proto::serve::ServeOptions;
use echolot_proto::{Error, Result, lock};
use echolot_workspace::Workspace;

use crate::agent::Agent;
use crate::client_run::ClientRun;
use crate::context::Context;
use crate::shell_record::ShellRecord;

/// How soon the daemon notices that a client has ended.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// A connection whose client's process is unknown ends after so long without a command.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60 * 60);

/// A host's connections of shells, by their agents' ids.
#[derive(Clone, Default)]
pub struct ShellAgents(Arc<Mutex<HashMap<String, ShellAgent>>>);

struct ShellAgent {
    agent: Arc<Agent>,
    last_command: Instant,
}

impl ShellAgents {
    /// Returns the agent of the run that the caller of `context` belongs to, and connects it if it is new.
    ///
    /// A connection has one policy, so a change of that ends it. Its id, its block and its count of sends go on.
    pub fn join(&self, context: &Context, workspace: &Workspace, policy: Policy) -> Result<Arc<Agent>> {
        let run = ClientRun::of(&context.caller).ok_or_else(|| Error::internal("a person was taken for an agent"))?;
        let folder = workspace.root.path();
        let id = run.agent_id(folder);
        let mut agents = lock(&self.0);
        if let Some(known) = agents.get_mut(&id) {
            if known.agent.options().policy == policy {
                known.last_command = Instant::now();
                return Ok(known.agent.clone());
            }
            known.agent.disconnect();
            agents.remove(&id);
        }

        let options = ServeOptions {
            is_shell: true,
            ..ServeOptions::new(Some(folder.into()), None, policy, Toolset::ALL.into())
        };
        let (agent, _) = Agent::connect(&context.engine, context.caller.clone(), options, context.toolbox)?;
        agents.insert(id, ShellAgent { agent: agent.clone(), last_command: Instant::now() });
        if context.engine.is_daemon() {
            let table = self.clone();
            let watched = agent.clone();
            tokio::spawn(async move { watched.while_connected(table.end_with_run(&watched, run.process)).await });
        }
        Ok(agent)
    }

    /// Withdraws every shell's questions, as the daemon stops. Their records stay for the next one.
    pub fn disconnect_all(&self) {
        for known in lock(&self.0).values() {
            known.agent.disconnect();
        }
    }

    /// Waits until the agent's run is over, and then ends its connection.
    async fn end_with_run(&self, agent: &Agent, client: Option<ProcessIdentity>) {
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let is_over = match &client {
                Some(process) => !blocking(|| process.is_running()),
                None => self.is_idle(agent),
            };
            if is_over {
                break;
            }
        }
        tracing::info!("The run of agent {} is over", agent.id());
        let mut agents = lock(&self.0);
        if let Some(record) = ShellRecord::of(agent.engine.home(), &agent.connection) {
            record.remove();
        }
        agents.remove(agent.id());
        agent.disconnect();
    }

    /// A blocked agent is never idle, or waiting would lift its block.
    fn is_idle(&self, agent: &Agent) -> bool {
        let is_unused = lock(&self.0).get(agent.id()).is_none_or(|known| known.last_command.elapsed() > IDLE_TIMEOUT);
        is_unused && !agent.connection.status().blocked
    }
}

/// Fails if a person has blocked another connection that may be the same agent: the MCP server that the same client has
/// started, or for a command whose run is unknown, any run of its client.
pub(super) fn ensure_no_block_beside(context: &Context) -> Result<()> {
    let root = &context.session()?.root;
    let mut blocked = context.engine.connected_agents();
    blocked.retain(|other| other.root == *root && other.status().blocked);
    if blocked.is_empty() {
        return Ok(());
    }
    let Some(run) = blocking(|| ClientRun::of(&context.caller)) else { return Ok(()) };
    for other in blocked {
        let may_be_same = if other.options.is_shell {
            !run.is_known() && other.client() == run.client
        } else {
            run.process.is_some() && blocking(|| parent_of(other.status().pid)) == run.process
        };
        if may_be_same {
            other.ensure_not_blocked()?;
        }
    }
    Ok(())
}
