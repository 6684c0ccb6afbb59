//! The handlers for a workspace's secrets.

use echolot_engine::blocking;
use echolot_proto::Result;
use echolot_proto::secrets::{ChangedSecret, ListSecrets, ListedSecret, RemoveSecret, SetSecret};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for SetSecret {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<ChangedSecret> {
        session.person.set_secret(self).await
    }
}

impl Handle for RemoveSecret {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<ChangedSecret> {
        session.person.remove_secret(self.secret).await
    }
}

impl Handle for ListSecrets {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<ListedSecret>> {
        blocking(|| session.person.list_secrets(&self))
    }
}
