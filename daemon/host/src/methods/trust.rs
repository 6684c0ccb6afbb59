//! The handlers for listing and accepting a workspace's differences.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::trust::{AcceptDifference, Differences, ForgetAccepted, ListDifferences};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for ListDifferences {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Differences> {
        ops::trust::list_differences(&session.context, &self)
    }
}

impl Handle for AcceptDifference {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<()> {
        ops::trust::accept_difference(&session.context, &self)
    }
}

impl Handle for ForgetAccepted {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<()> {
        ops::trust::forget_accepted(&session.context, &self)
    }
}
