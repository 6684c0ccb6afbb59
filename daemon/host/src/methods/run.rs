//! The handlers for running saved requests.

use echolot_proto::Result;
use echolot_proto::run::{DryRun, Run, RunStep, RunSummary};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for Run {
    async fn handle(self, session: &ControlSession, events: EventSender<RunStep>) -> Result<RunSummary> {
        session.person.run(self, |step| send_step(&events, step)).await
    }
}

impl Handle for DryRun {
    async fn handle(self, session: &ControlSession, events: EventSender<RunStep>) -> Result<RunSummary> {
        session.person.dry_run(self.0, |step| send_step(&events, step)).await
    }
}

/// Sends a step to the caller, if it is still there. A run notices by its cancellation that the caller has gone.
async fn send_step(events: &EventSender<RunStep>, step: RunStep) {
    let _ = events.send(step).await;
}
