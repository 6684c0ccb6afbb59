//! The handler for the link to the web page.

use echolot_ops as ops;
use echolot_proto::page::{OpenPage, PageLink};
use echolot_proto::{Code, Error, Result};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for OpenPage {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<PageLink> {
        if session.host.is_headless() {
            return Err(Error::new(Code::NoDaemon, "Only the daemon serves the page."));
        }
        let workspace = match ops::workspaces::open_workspace(&session.context, &self.workspace) {
            Err(error) if error.code == Code::NoWorkspace && self.workspace.is_none() => None,
            opened => Some(opened?),
        };
        session.host.page.invite(session.host.clone(), &session.context.caller, self.program, workspace).await
    }
}
