use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::workspace::Validate;

use super::WorkspaceArgument;
use crate::client::Client;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    workspace: WorkspaceArgument,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let mut found =
        Client::control(invocation).await?.call(Validate { workspace: options.workspace.location() }).await?;
    found.ok &= !options.strict || found.diagnostics.is_empty();
    if invocation.json {
        output::print_json(&found)?;
    } else {
        output::print(render::workspace::validation(&found, &invocation.caller.directory))?;
    }
    Ok(output::status(found.ok))
}
