use echolot_proto::Result;
use echolot_proto::sign_in::{PasteRedirect, SignIn, SignInEvent, SignOut, SignedIn, SignedOut};

use super::inspect::relay;
use crate::dispatch::{Events, Handle, Session};

impl Handle for SignIn {
    async fn handle(self, session: &Session, events: Events<SignInEvent>) -> Result<SignedIn> {
        relay(events, |events| session.person.sign_in(self, events)).await
    }
}

impl Handle for PasteRedirect {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<()> {
        session.person.paste_redirect(self)
    }
}

impl Handle for SignOut {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<SignedOut> {
        session.person.sign_out(self).await
    }
}
