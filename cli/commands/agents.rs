use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::agents::{BlockAgent, ListAgents, ListCalls};
use echolot_proto::hello::Role;

use crate::client::Client;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Subcommand)]
pub enum Command {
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

impl Command {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let daemon = Client::to_daemon(invocation, Role::Control);
        let (id, blocked) = match self {
            Self::List => {
                let agents = daemon.await?.call(ListAgents {}).await?;
                return output::result(invocation.json, &agents, || render::agents::list(&agents));
            }
            Self::Log { id: agent, workspace, limit } => {
                let calls = Client::control(invocation).await?.call(ListCalls { agent, workspace, limit }).await?;
                return output::result(invocation.json, &calls, || render::agents::log(&calls));
            }
            Self::Block { id } => (id, true),
            Self::Unblock { id } => (id, false),
        };
        let agent = daemon.await?.call(BlockAgent { id, blocked }).await?;
        output::result(invocation.json, &agent, || render::agents::blocked(&agent))
    }
}
