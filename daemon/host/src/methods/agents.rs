//! The handlers for the agents that are connected, and their calls.

use echolot_engine::blocking;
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
        session.person.block_agent(self)
    }
}

impl Handle for ListCalls {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<AgentCall>> {
        blocking(|| session.person.agents_calls(&self))
    }
}
