use std::path::PathBuf;

use echolot_proto::daemon::{CloseWorkspace, Closed, GetStatus, OpenWorkspace, Status, Stop};
use echolot_proto::{Result, VERSION};

use crate::dispatch::{Events, Handle, Session};

impl Handle for GetStatus {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Status> {
        let engine = &session.host.engine;
        let questions = engine.approvals().map(|queue| queue.list()).unwrap_or_default();
        let mistake = session.host.config.as_ref().and_then(|config| config.mistake());
        Ok(Status {
            pid: std::process::id(),
            version: VERSION.into(),
            workspaces: engine.workspaces(),
            agents: engine.agents(),
            connections: engine.connections(),
            watches: engine.watches(),
            approvals: questions.len(),
            questions,
            problems: mistake.iter().map(ToString::to_string).chain(engine.problems()).collect(),
        })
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
