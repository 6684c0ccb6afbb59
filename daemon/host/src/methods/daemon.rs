use std::path::PathBuf;
use std::time::Duration;

use echolot_proto::daemon::{CloseWorkspace, Closed, GetStatus, OpenWorkspace, Status, Stop, WatchDaemon};
use echolot_proto::{Code, Error, Result, VERSION};

use crate::Host;
use crate::dispatch::{Events, Handle, Session};

const PAUSE: Duration = Duration::from_millis(250);

impl Handle for GetStatus {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Status> {
        Ok(status(&session.host))
    }
}

impl Handle for WatchDaemon {
    async fn handle(self, session: &Session, events: Events<Status>) -> Result<()> {
        let engine = &session.host.engine;
        let queue = engine.approvals().ok_or_else(|| Error::new(Code::NoDaemon, "The daemon is not running."))?;
        let (mut changes, mut questions) = (engine.changes(), queue.changes());
        let watching = async {
            loop {
                events.send(status(&session.host)).await?;
                // A question goes out at once, and what busy agents change a few times a second.
                tokio::select! {
                    _ = questions.changed() => {}
                    _ = async { tokio::time::sleep(PAUSE).await; changes.changed().await } => {}
                }
            }
        };
        session.while_heard(watching).await
    }
}

fn status(host: &Host) -> Status {
    let engine = &host.engine;
    let questions = engine.approvals().map(|queue| queue.list()).unwrap_or_default();
    let mistake = host.config.as_ref().and_then(|config| config.mistake());
    Status {
        pid: std::process::id(),
        version: VERSION.into(),
        workspaces: engine.workspaces(),
        agents: engine.agents(),
        connections: engine.connections(),
        watches: engine.watches(),
        mocks: engine.mocks(),
        approvals: questions.len(),
        questions,
        problems: mistake.iter().map(ToString::to_string).chain(engine.problems()).collect(),
    }
}

impl Handle for Stop {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<u32> {
        session.host.stopping.cancel();
        Ok(std::process::id())
    }
}

impl Handle for OpenWorkspace {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<PathBuf> {
        session.person.open_workspace(&self.workspace)
    }
}

impl Handle for CloseWorkspace {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Closed> {
        session.person.close_workspace(&self.workspace).await
    }
}
