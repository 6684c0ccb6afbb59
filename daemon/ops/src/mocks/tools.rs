//! How tools start, stop and list mocks.

use echolot_common::blocking;
use echolot_policy::Effect;
use echolot_proto::mocks::{MockSummary, RunningMock};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Mock;

use super::start::listen;
use crate::context::Context;
use crate::engine::served_mock::{MockFiles, ServedMock};

/// The workspace's mocks, what runs, and the specs that could.
pub async fn mock_overview(context: &Context) -> Result<(Vec<MockSummary>, Vec<RunningMock>, Vec<String>)> {
    let (workspace, mocks) = (context.read("the list of mocks").await?.workspace, &context.session()?.open.mocks);
    Ok((workspace.mocks().iter().map(|mock| mocks.summary(mock)).collect(), mocks.list(), workspace.spec_files()))
}

pub async fn read_mock(context: &Context, name: &str) -> Result<Mock> {
    context.read(&format!("the mock {name}")).await?.workspace.mock(name)?.usable().cloned()
}

pub async fn fake_data(context: &Context, template: &str) -> Result<String> {
    context.read("fake data").await.and_then(|_| blocking(|| echolot_mock::fake_data(template)))
}

/// One that runs already goes on as it is. Also returns what is wrong with it.
pub async fn start_mock(context: &Context, name: &str, port: Option<u16>) -> Result<(RunningMock, Vec<String>)> {
    let (scope, engine) = (context.session_scope()?, &context.engine);
    let served = ServedMock::new(engine.authority().changes.clone(), &scope, MockFiles::find(&scope.workspace, name)?)?;
    let (name, (own_port, warnings)) = (served.files.name(), blocking(|| served.look_over())?);
    let is_there = |it: &RunningMock| port.is_none_or(|port| port == 0 || it.url.ends_with(&format!(":{port}")));
    let port = port.unwrap_or(own_port);
    let permit = context.permit(Effect::mock(format!("Start the mock {name} on port {port}"))).await?;
    let running =
        match context.open_workspace(&scope).mocks.list().into_iter().find(|it| it.name == name && is_there(it)) {
            Some(running) => running,
            None => listen(context, permit, &scope, served, port).await?.0,
        };
    Ok((running, warnings))
}

/// Only one that an agent started. Returns its name.
pub async fn stop_mock(context: &Context, name: &str) -> Result<String> {
    let scope = context.session_scope()?;
    // Its file may be gone.
    let name = MockFiles::find(&scope.workspace, name).map_or(name.to_owned(), |files| files.name());
    let mut meant = context.open_workspace(&scope).mocks.list();
    meant.retain(|it| it.name == name || it.url == name);
    if meant.is_empty() {
        return Err(
            Error::new(Code::NotFound, format!("No mock `{name}` is running.")).hint("List them to see which are.")
        );
    }
    meant.retain(|it| it.started_by != "person");
    if meant.is_empty() {
        return Err(Error::new(Code::Refused, "Refused: a person started that mock.").hint("Ask them to stop it."));
    }
    drop(context.permit(Effect::mock(format!("Stop the mock {name}"))).await?);
    context.engine.stop_mocks(|it| meant.iter().any(|meant| meant.url == it.url)).await;
    Ok(name)
}
