use echolot_proto::Result;
use echolot_proto::import::{Import, Imported};

use crate::dispatch::{Events, Handle, Session};

impl Handle for Import {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Imported> {
        session.person.import(self).await
    }
}
