use echolot_proto::Result;
use echolot_proto::specs::{Comparison, Lint, LintSpec, SyncSpec};

use crate::dispatch::{Events, Handle, Session};

impl Handle for LintSpec {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Lint> {
        session.person.lint_spec(self).await
    }
}

impl Handle for SyncSpec {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Comparison> {
        session.person.sync_spec(self).await
    }
}
