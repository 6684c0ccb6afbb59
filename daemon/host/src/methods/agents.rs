//! The handlers for the agents that are connected, and their calls.

use echolot_common::blocking;
use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::agents::{AgentCall, AgentStatus, BlockAgent, ListAgents, ListCalls};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for ListAgents {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<AgentStatus>> {
        Ok(session.host.engine.agents())
    }
}

impl Handle for BlockAgent {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<AgentStatus> {
        ops::oversight::block_agent(&session.context, self)
    }
}

impl Handle for ListCalls {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<AgentCall>> {
        blocking(|| ops::oversight::agents_calls(&session.context, &self))
    }
}
