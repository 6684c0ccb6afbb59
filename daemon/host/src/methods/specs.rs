//! The handlers for linting specs, and syncing folders with them.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::specs::{Comparison, Lint, LintSpec, SyncSpec};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for LintSpec {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Lint> {
        ops::specs::lint_source(&session.context, self).await
    }
}

impl Handle for SyncSpec {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Comparison> {
        ops::specs::sync_spec(&session.context, self).await
    }
}
