//! The handlers for collecting the result of a command that waited for a person.

use echolot_proto::Result;
use echolot_proto::shell::{CollectResult, FindPendingCommand, PendingCommand};
use serde_json::Value;

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for FindPendingCommand {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<PendingCommand> {
        session.host.pending_commands.describe(&self.id)
    }
}

impl Handle for CollectResult {
    async fn handle(self, session: &ControlSession, events: EventSender<Value>) -> Result<Value> {
        session.host.pending_commands.collect(&self.id, session.context.cancellation(), events.lines()).await
    }
}
