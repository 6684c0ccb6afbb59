//! `agents`: shows who is connected and what they did, and blocks an agent.

use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::agents::{BlockAgent, ListAgents, ListCalls};
use echolot_proto::hello::Role;

use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Subcommand)]
pub enum AgentsCommand {
    /// Show the agents that are connected to the daemon
    List,
    /// Show agents' latest calls, each with its verdict and who approved it. Headless ones are in it too
    Log {
        /// Only those of the agent with this id, or of the client with this name
        #[arg(value_name = "ID-OR-CLIENT")]
        id: Option<String>,
        /// Only those in this workspace
        #[arg(short, long, value_name = "DIR")]
        workspace: Option<PathBuf>,
        /// How many calls
        #[arg(short = 'n', long, value_name = "N", default_value = "100")]
        limit: u32,
    },
    /// Refuse every call of an agent from now on, and withdraw its questions
    Block {
        /// The agent's id, from `agents list`
        id: String,
    },
    /// Let a blocked agent go on. Needs a terminal
    Unblock {
        /// The agent's id, from `agents list`
        id: String,
    },
}

impl AgentsCommand {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        match self {
            Self::List => {
                let agents = HostClient::to_daemon(invocation, Role::Control).await?.call(ListAgents {}).await?;
                output::result(invocation.json, &agents, || render::agents::list(&agents))
            }
            Self::Log { id: agent, workspace, limit } => {
                let calls = HostClient::control(invocation).await?.call(ListCalls { agent, workspace, limit }).await?;
                output::result(invocation.json, &calls, || render::agents::log(&calls))
            }
            Self::Block { id } => set_blocked(BlockAgent { id, blocked: true }, invocation).await,
            Self::Unblock { id } => set_blocked(BlockAgent { id, blocked: false }, invocation).await,
        }
    }
}

async fn set_blocked(params: BlockAgent, invocation: &Invocation) -> Result<ExitCode> {
    let agent = HostClient::to_daemon(invocation, Role::Control).await?.call(params).await?;
    output::result(invocation.json, &agent, || render::agents::blocked(&agent))
}
