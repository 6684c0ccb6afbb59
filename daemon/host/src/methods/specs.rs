//! The handlers for linting specs, and syncing folders with them.

use echolot_proto::Result;
use echolot_proto::specs::{Comparison, Lint, LintSpec, SyncSpec};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for LintSpec {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Lint> {
        session.person.lint_spec(self).await
    }
}

impl Handle for SyncSpec {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Comparison> {
        session.person.sync_spec(self).await
    }
}
