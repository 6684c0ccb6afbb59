//! Prepares a mock and puts it on a port, for commands and tools alike.

use std::sync::Arc;

use echolot_common::blocking;
use echolot_pipeline::permitted;
use echolot_policy::Permit;
use echolot_proto::mocks::RunningMock;
use echolot_proto::{Error, Result};
use echolot_request::Scope;
use echolot_workspace::Root;
use tokio_util::sync::CancellationToken;

use crate::context::Context;
use crate::engine::mocks::ListeningMock;
use crate::engine::served_mock::{MockFiles, ServedMock};

/// A mock whose files are usable, and that is ready to listen.
pub struct PreparedMock {
    pub served: ServedMock,
    pub port: u16,
    /// What is wrong with the mock, but does not keep it from starting.
    pub warnings: Vec<String>,
}

/// Reads a mock's files. Without `port`, it takes the one that they name.
pub fn prepare_mock(context: &Context, scope: &Scope, files: MockFiles, port: Option<u16>) -> Result<PreparedMock> {
    let served = ServedMock::new(context.engine.authority().changes.clone(), scope, files)?;
    let (own_port, warnings) = blocking(|| served.port_and_warnings())?;
    Ok(PreparedMock { served, port: port.unwrap_or(own_port), warnings })
}

/// Starts a mock, and hands it to the engine. The token is cancelled once the mock has been stopped.
pub async fn listen(
    context: &Context,
    permit: Permit,
    scope: &Scope,
    served: ServedMock,
    port: u16,
) -> Result<(RunningMock, CancellationToken)> {
    let served = Arc::new(served);
    let server = permitted::listen(permit, port, served.clone())
        .await
        .map_err(|error| name_port_holder(context, port, error))?;
    let root = &scope.workspace.root;
    let status = RunningMock {
        name: served.files.name(),
        url: format!("http://{}", server.address),
        workspace: (*root != Root::nowhere()).then(|| root.path().to_owned()),
        started_by: context.actor.name(),
        requests: 0,
    };
    let ended = CancellationToken::new();
    let mock = ListeningMock {
        status: status.clone(),
        served,
        server,
        announcement: None,
        _ended: ended.clone().drop_guard(),
    };
    context.open_workspace(scope).mocks.add(mock)?;
    tracing::info!("The mock {} answers at {}", status.name, status.url);
    context.engine.note_change();
    Ok((status, ended))
}

pub fn listens_on(mock: &RunningMock, port: u16) -> bool {
    mock.url.ends_with(&format!(":{port}"))
}

/// Rewords the failure to listen, if another mock has the port.
fn name_port_holder(context: &Context, port: u16, error: Error) -> Error {
    match context.engine.mocks().iter().find(|mock| listens_on(mock, port)) {
        Some(holder) => Error { message: format!("Port {port} is in use by the mock {}.", holder.name), ..error },
        None => error,
    }
}
