//! The handler for importing into a workspace.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::import::{Import, Imported};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for Import {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Imported> {
        ops::import::import_command(&session.context, self).await
    }
}
