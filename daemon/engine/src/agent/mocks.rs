//! Starting, stopping and listing mocks.

use echolot_proto::mocks::{MockSummary, RunningMock};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Mock;

use crate::gate::{Effect, Sender};
use crate::mocks::{Files, Served};
use crate::{Call, blocking};

impl Call {
    /// The workspace's mocks, what runs, and the specs that could.
    pub async fn mocks(&self) -> Result<(Vec<MockSummary>, Vec<RunningMock>, Vec<String>)> {
        let (workspace, mocks) = (self.read("the list of mocks").await?.workspace, &self.agent.open.mocks);
        Ok((workspace.mocks().iter().map(|mock| mocks.summary(mock)).collect(), mocks.list(), workspace.spec_files()))
    }

    pub async fn mock(&self, name: &str) -> Result<Mock> {
        self.read(&format!("the mock {name}")).await?.workspace.mock(name)?.usable().cloned()
    }

    pub async fn fake_data(&self, template: &str) -> Result<String> {
        self.read("fake data").await.and_then(|_| blocking(|| echolot_mock::fake_data(template)))
    }

    /// One that runs already goes on as it is. Also returns what is wrong with it.
    pub async fn start_mock(&self, name: &str, port: Option<u16>) -> Result<(RunningMock, Vec<String>)> {
        let (scope, engine) = (self.agent.scope()?, &self.agent.engine);
        let served = Served::new(engine, &scope, Files::find(&scope.workspace, name)?)?;
        let (name, (own_port, warnings)) = (served.files.name(), blocking(|| served.look_over())?);
        let is_there = |it: &RunningMock| port.is_none_or(|port| port == 0 || it.url.ends_with(&format!(":{port}")));
        let port = port.unwrap_or(own_port);
        let permit = self.pass(Effect::mock(format!("Start the mock {name} on port {port}"))).await?;
        let running = match scope.open.mocks.list().into_iter().find(|it| it.name == name && is_there(it)) {
            Some(running) => running,
            None => engine.start_mock(permit, &scope, served, port, Sender::Agent(self).name()).await?.0,
        };
        Ok((running, warnings))
    }

    /// Only one that an agent started. Returns its name.
    pub async fn stop_mock(&self, name: &str) -> Result<String> {
        let scope = self.agent.scope()?;
        // Its file may be gone.
        let name = Files::find(&scope.workspace, name).map_or(name.to_owned(), |files| files.name());
        let mut meant = scope.open.mocks.list();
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
        drop(self.pass(Effect::mock(format!("Stop the mock {name}"))).await?);
        self.agent.engine.stop_mocks(|it| meant.iter().any(|meant| meant.url == it.url)).await;
        Ok(name)
    }
}
