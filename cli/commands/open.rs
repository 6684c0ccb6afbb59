use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::daemon::{CloseWorkspace, OpenWorkspace};
use echolot_proto::hello::Role;
use echolot_proto::text::visible_line;
use serde_json::json;

use super::WorkspaceArgument;
use crate::client::Client;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    workspace: WorkspaceArgument,
}

pub async fn open(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let mut daemon = Client::to_daemon(invocation, Role::Control).await?;
    let path = daemon.call(OpenWorkspace { workspace: options.workspace.location() }).await?;
    output::result(invocation.json, &json!({"workspace": path}), || {
        visible_line(&format!("{} is open.", path.display()))
    })
}

pub async fn close(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let mut daemon = Client::to_daemon(invocation, Role::Control).await?;
    let closed = daemon.call(CloseWorkspace { workspace: options.workspace.location() }).await?;
    output::result(invocation.json, &closed, || render::daemon::closed(&closed))
}
