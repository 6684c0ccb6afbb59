//! Puts a mock on a port.

use std::sync::Arc;

use echolot_pipeline::permitted;
use echolot_policy::Permit;
use echolot_proto::mocks::RunningMock;
use echolot_proto::{Error, Result};
use echolot_request::Scope;
use echolot_workspace::Root;
use tokio_util::sync::CancellationToken;

use crate::context::Context;
use crate::engine::mocks::ListeningMock;
use crate::engine::served_mock::ServedMock;

/// The token is cancelled once it has been stopped.
pub async fn listen(
    context: &Context,
    permit: Permit,
    scope: &Scope,
    served: ServedMock,
    port: u16,
) -> Result<(RunningMock, CancellationToken)> {
    let (served, ended) = (Arc::new(served), CancellationToken::new());
    let server = permitted::listen(permit, port, served.clone()).await.map_err(|error| {
        match context.engine.mocks().iter().find(|it| it.url.ends_with(&format!(":{port}"))) {
            Some(holder) => Error { message: format!("Port {port} is in use by the mock {}.", holder.name), ..error },
            None => error,
        }
    })?;
    let (root, url) = (&scope.workspace.root, format!("http://{}", server.address));
    let workspace = (*root != Root::nowhere()).then(|| root.path().to_owned());
    let status =
        RunningMock { name: served.files.name(), url, workspace, started_by: context.actor.name(), requests: 0 };
    let mock = ListeningMock { status: status.clone(), served, server, _ended: ended.clone().drop_guard() };
    context.open_workspace(scope).mocks.add(mock)?;
    tracing::info!("The mock {} answers at {}", status.name, status.url);
    context.engine.note_change();
    Ok((status, ended))
}
