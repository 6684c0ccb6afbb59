//! `ui`: opens the daemon's page.

use std::process::ExitCode;

use echolot_proto::{Code, Error, Result};

use super::arguments::WorkspaceArgument;
use crate::invocation::Invocation;
use crate::page::{self, LinkDelivery};

#[derive(clap::Args)]
pub struct UiOptions {
    #[command(flatten)]
    workspace: WorkspaceArgument,
    /// Only print the link. Needs a terminal
    #[arg(long)]
    no_browser: bool,
}

pub async fn run(options: UiOptions, invocation: &Invocation) -> Result<ExitCode> {
    if options.no_browser && invocation.is_marked() {
        return Err(Error::new(Code::Refused, "Refused: the page's link is not given to an agent's shell.")
            .hint("Ask the user to run `echolot ui` in their own terminal."));
    }
    let link = page::request_link(options.workspace.location(), invocation).await?;
    let delivery = if options.no_browser { LinkDelivery::TerminalOnly } else { LinkDelivery::BrowserAndTerminal };
    page::deliver_link(&link, delivery, invocation).await?;
    Ok(ExitCode::SUCCESS)
}
