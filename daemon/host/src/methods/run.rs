//! The handlers for running saved requests.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::run::{DryRun, Run, RunStep, RunSummary};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for Run {
    async fn handle(self, session: &ControlSession, events: EventSender<RunStep>) -> Result<RunSummary> {
        ops::runs::run_command(&session.context, self, |step| send_step(&events, step)).await
    }
}

impl Handle for DryRun {
    async fn handle(self, session: &ControlSession, events: EventSender<RunStep>) -> Result<RunSummary> {
        ops::runs::dry_run_command(&session.context, self.0, |step| send_step(&events, step)).await
    }
}

/// Sends a step to the caller, if it is still there. A run notices by its cancellation that the caller has gone.
async fn send_step(events: &EventSender<RunStep>, step: RunStep) {
    let _ = events.send(step).await;
}
