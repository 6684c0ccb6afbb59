//! How tools start, stop and list mocks.

use echolot_common::blocking;
use echolot_policy::{Actor, Effect};
use echolot_proto::mocks::{MockSummary, RunningMock};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Mock;
use echolot_workspace::spec_files;

use super::start::{PreparedMock, listen, listens_on, prepare_mock};
use crate::context::Context;
use crate::engine::served_mock::MockFiles;

/// Returns the workspace's mocks, those that run, and the specs that could run as one.
pub async fn mock_overview(context: &Context) -> Result<(Vec<MockSummary>, Vec<RunningMock>, Vec<String>)> {
    let workspace = context.read("the list of mocks").await?.workspace;
    let mocks = &context.session()?.open.mocks;
    Ok((mocks.summaries(&workspace), mocks.list(), spec_files(&workspace)))
}

/// Returns what a mock's file says, if that is usable.
pub async fn read_mock(context: &Context, name: &str) -> Result<Mock> {
    let workspace = context.read(&format!("the mock {name}")).await?.workspace;
    workspace.mock(name)?.usable().cloned()
}

/// Fills a template with made-up values, as a mock's response is filled.
pub async fn fake_data(context: &Context, template: &str) -> Result<String> {
    context.read("fake data").await?;
    blocking(|| echolot_mock::fake_data(template))
}

/// Starts a mock, and also returns what is wrong with it. A mock that runs already goes on as it is.
pub async fn start_mock(context: &Context, name: &str, port: Option<u16>) -> Result<(RunningMock, Vec<String>)> {
    let scope = context.session_scope()?;
    let files = MockFiles::find(&scope.workspace, name)?;
    let name = files.name();
    let required_port = port.filter(|port| *port != 0);
    let PreparedMock { served, port, warnings } = prepare_mock(context, &scope, files, port)?;
    let permit = context.permit(Effect::mock(format!("Start the mock {name} on port {port}"))).await?;

    let is_as_wanted =
        |mock: &RunningMock| mock.name == name && required_port.is_none_or(|port| listens_on(mock, port));
    if let Some(running) = context.open_workspace(&scope).mocks.list().into_iter().find(is_as_wanted) {
        return Ok((running, warnings));
    }
    let (running, _ended) = listen(context, permit, &scope, served, port).await?;
    Ok((running, warnings))
}

/// Stops a mock that an agent has started, and returns its name.
pub async fn stop_mock(context: &Context, name: &str) -> Result<String> {
    let scope = context.session_scope()?;
    // The mock's file may be gone.
    let name = MockFiles::find(&scope.workspace, name).map_or(name.to_owned(), |files| files.name());
    let mut meant = context.open_workspace(&scope).mocks.list();
    meant.retain(|mock| mock.name == name || mock.url == name);
    if meant.is_empty() {
        return Err(
            Error::new(Code::NotFound, format!("No mock `{name}` is running.")).hint("List them to see which are.")
        );
    }
    if !context.actor.is_person() {
        meant.retain(|mock| mock.started_by != Actor::PERSONS_NAME);
    }
    if meant.is_empty() {
        return Err(Error::new(Code::Refused, "Refused: a person started that mock.").hint("Ask them to stop it."));
    }
    let _permit = context.permit(Effect::mock(format!("Stop the mock {name}"))).await?;
    context.engine.stop_mocks(|running| meant.iter().any(|mock| mock.url == running.url)).await;
    Ok(name)
}
