use echolot_proto::daemon::{GetStatus, Status, Stop};
use echolot_proto::{Result, VERSION};

use crate::dispatch::{Events, Handle, Session};

impl Handle for GetStatus {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Status> {
        let engine = &session.host.engine;
        Ok(Status {
            pid: std::process::id(),
            version: VERSION.into(),
            workspaces: engine.workspaces(),
            agents: engine.agents(),
            connections: Vec::new(),
            approvals: engine.approvals().map_or(0, |queue| queue.list().len()),
        })
    }
}

impl Handle for Stop {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<u32> {
        session.host.stop.cancel();
        Ok(std::process::id())
    }
}
