//! The handlers for signing in and out.

use echolot_proto::Result;
use echolot_proto::sign_in::{PasteRedirect, SignIn, SignInEvent, SignOut, SignedIn, SignedOut};

use super::relay::relay;
use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for SignIn {
    async fn handle(self, session: &ControlSession, events: EventSender<SignInEvent>) -> Result<SignedIn> {
        relay(events, |events| session.person.sign_in(self, events)).await
    }
}

impl Handle for PasteRedirect {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<()> {
        session.person.paste_redirect(self)
    }
}

impl Handle for SignOut {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<SignedOut> {
        session.person.sign_out(self).await
    }
}
