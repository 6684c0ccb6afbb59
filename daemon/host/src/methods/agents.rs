use echolot_engine::blocking;
use echolot_proto::Result;
use echolot_proto::agents::{AgentCall, AgentStatus, BlockAgent, ListAgents, ListCalls};

use crate::dispatch::{Events, Handle, Session};

impl Handle for ListAgents {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Vec<AgentStatus>> {
        Ok(session.host.engine.agents())
    }
}

impl Handle for BlockAgent {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<AgentStatus> {
        session.person.block_agent(self)
    }
}

impl Handle for ListCalls {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Vec<AgentCall>> {
        blocking(|| session.person.agents_calls(&self))
    }
}
