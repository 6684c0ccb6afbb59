//! `validate`: reports what is wrong in a workspace's files.

use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::workspace::Validate;

use super::arguments::WorkspaceArgument;
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Args)]
pub struct ValidateOptions {
    #[command(flatten)]
    workspace: WorkspaceArgument,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

pub async fn run(options: ValidateOptions, invocation: &Invocation) -> Result<ExitCode> {
    let mut client = HostClient::control(invocation).await?;
    let mut validation = client.call(Validate { workspace: options.workspace.location() }).await?;
    if options.strict && !validation.diagnostics.is_empty() {
        validation.ok = false;
    }
    let directory = &invocation.caller.directory;
    output::result(invocation.json, &validation, || render::workspace::validation(&validation, directory))?;
    Ok(output::exit_code(validation.ok))
}
