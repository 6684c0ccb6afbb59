use echolot_proto::Result;
use echolot_proto::workspace::{Describe, Description, Init, Validate, Validation};

use crate::dispatch::{Events, Handle, Session};

impl Handle for Init {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Description> {
        session.person.init(self)
    }
}

impl Handle for Describe {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Description> {
        session.person.describe(&self)
    }
}

impl Handle for Validate {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Validation> {
        session.person.validate(&self)
    }
}
