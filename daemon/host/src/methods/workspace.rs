//! The handlers for making, checking and watching a workspace.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::workspace::{Describe, Description, Init, Validate, Validation, WatchFiles};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for Init {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Description> {
        ops::workspaces::init(&session.context, self)
    }
}

impl Handle for Describe {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Description> {
        ops::workspaces::describe(&session.context, &self)
    }
}

impl Handle for Validate {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Validation> {
        ops::validation::validate(&session.context, &self)
    }
}

impl Handle for WatchFiles {
    async fn handle(self, session: &ControlSession, events: EventSender<()>) -> Result<()> {
        let watching = ops::workspaces::watch_files(&session.context, &self.workspace, || events.send(()));
        session.while_connected(watching).await
    }
}
