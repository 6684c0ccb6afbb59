//! Finds the workspace that a command is about, with the same function as the command itself.
//!
//! A command that is about none gets an empty one.

use echolot_proto::Result;
use echolot_proto::flow::{RunFlow, Start};
use echolot_proto::inspect::Connect;
use echolot_proto::mocks::{ServeMock, StopMock};
use echolot_proto::send::SendRequest;
use echolot_proto::workspace::Location;
use echolot_workspace::{Workspace, is_vacant};

use super::is_guarded;
use crate::connecting::workspace_of;
use crate::context::Context;
use crate::flows::workspace_of_flow;
use crate::mocks::{find_mock, is_named};
use crate::requests::send::find_target;

/// The workspace that a command names, or that its caller is in.
pub fn at(context: &Context, location: &Location) -> Result<Workspace> {
    if is_vacant(location.as_deref(), &context.caller) {
        return Ok(Workspace::empty());
    }
    context.load(location)
}

/// Like [`at`], for a command that goes on without a workspace which cannot be found.
pub fn if_found(context: &Context, location: &Location) -> Workspace {
    context.load(location).unwrap_or_else(|_| Workspace::empty())
}

pub fn of_send(context: &Context, params: &SendRequest) -> Result<Workspace> {
    let (workspace, _) = find_target(context, params)?;
    Ok(workspace)
}

pub fn of_flow_run(context: &Context, params: &RunFlow) -> Result<Workspace> {
    match &params.start {
        Start::Anew { flow, .. } => workspace_of_flow(context, &params.workspace, flow),
        Start::Again { .. } => context.load(&params.workspace),
    }
}

pub fn of_server(context: &Context, connect: &Connect) -> Result<Workspace> {
    workspace_of(context, connect)
}

pub fn of_mock(context: &Context, params: &ServeMock) -> Result<Workspace> {
    let (workspace, _) = find_mock(context, params)?;
    Ok(workspace)
}

/// A name may stand for mocks in several workspaces, and of those a guarded one counts.
pub fn of_running_mock(context: &Context, StopMock { name }: &StopMock) -> Result<Workspace> {
    for mock in context.engine.mocks() {
        if is_named(&mock, name) && mock.workspace.is_some() {
            let workspace = if_found(context, &mock.workspace);
            if is_guarded(context, &workspace)? {
                return Ok(workspace);
            }
        }
    }
    Ok(Workspace::empty())
}
