use echolot_proto::Result;
use echolot_proto::run::{DryRun, Run, RunStep, RunSummary};
use futures_util::FutureExt;

use crate::dispatch::{Events, Handle, Session};

impl Handle for Run {
    async fn handle(self, session: &Session, events: Events<RunStep>) -> Result<RunSummary> {
        session.person.run(self, |step| events.send(step).map(drop)).await
    }
}

impl Handle for DryRun {
    async fn handle(self, session: &Session, events: Events<RunStep>) -> Result<RunSummary> {
        session.person.dry_run(self.0, |step| events.send(step).map(drop)).await
    }
}
