use echolot_proto::page::{OpenPage, PageLink};
use echolot_proto::{Code, Error, Result};

use crate::dispatch::{Events, Handle, Session};

impl Handle for OpenPage {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<PageLink> {
        if session.host.config.is_none() {
            return Err(Error::new(Code::NoDaemon, "Only the daemon serves the page."));
        }
        let workspace = match session.person.open_workspace(&self.workspace) {
            Err(error) if error.code == Code::NoWorkspace && self.workspace.is_none() => None,
            opened => Some(opened?),
        };
        crate::page::invite(&session.host, &session.person.caller, self.program, workspace).await
    }
}
