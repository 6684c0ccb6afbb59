//! `open` and `close`: which workspaces the daemon holds.

use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::daemon::{CloseWorkspace, OpenWorkspace};
use echolot_proto::hello::Role;
use echolot_proto::text::visible_line;
use serde_json::json;

use super::arguments::WorkspaceArgument;
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::{output, render};

pub async fn open(workspace: WorkspaceArgument, invocation: &Invocation) -> Result<ExitCode> {
    let mut daemon = HostClient::to_daemon(invocation, Role::Control).await?;
    let path = daemon.call(OpenWorkspace { workspace: workspace.location() }).await?;
    output::result(invocation.json, &json!({"workspace": path}), || {
        visible_line(&format!("{} is open.", path.display()))
    })
}

pub async fn close(workspace: WorkspaceArgument, invocation: &Invocation) -> Result<ExitCode> {
    let mut daemon = HostClient::to_daemon(invocation, Role::Control).await?;
    let closed = daemon.call(CloseWorkspace { workspace: workspace.location() }).await?;
    output::result(invocation.json, &closed, || render::daemon::closed(&closed))
}
