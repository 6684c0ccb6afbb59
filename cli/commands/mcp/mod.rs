mod serve;
mod setup;

use std::process::ExitCode;

use echolot_proto::Result;

use crate::invocation::Invocation;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve a workspace to an agent, on standard input and output or over HTTP
    Serve(serve::Options),
    /// Print what a client needs to start `echolot mcp serve`. Changes nothing
    Setup(setup::Options),
}

impl Command {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        match self {
            Self::Serve(options) => serve::run(options, invocation).await,
            Self::Setup(options) => setup::run(options, invocation).await,
        }
    }
}
