//! The handlers for checking and calling MCP servers, and a workspace's list of them.

use echolot_engine::blocking;
use echolot_proto::Result;
use echolot_proto::inspect::LogEntry;
use echolot_proto::inspect::call::{AnswerServer, CallEvent, CallServer, Called, SaveCall};
use echolot_proto::inspect::check::{CheckServer, Report};
use echolot_proto::inspect::models::{Trial, TryPrompt};
use echolot_proto::inspect::servers::{
    AcceptChangedTool, AddServer, Added, ChangedTool, EditServer, Import, ImportServers, ListChangedTools, ListServers,
    RemoveServer, Removed, SavedServer, TrustServer,
};

use super::relay::relay;
use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for CheckServer {
    async fn handle(self, session: &ControlSession, events: EventSender<LogEntry>) -> Result<Report> {
        relay(events, |events| session.person.check_server(self, events)).await
    }
}

impl Handle for CallServer {
    async fn handle(self, session: &ControlSession, events: EventSender<CallEvent>) -> Result<Called> {
        relay(events, |events| session.person.call_server(self, events)).await
    }
}

impl Handle for AnswerServer {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<()> {
        session.person.answer_server(self)
    }
}

impl Handle for TryPrompt {
    async fn handle(self, session: &ControlSession, events: EventSender<LogEntry>) -> Result<Trial> {
        relay(events, |events| session.person.try_prompt(self, events)).await
    }
}

impl Handle for ListServers {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<SavedServer>> {
        blocking(|| session.person.list_servers(&self))
    }
}

impl Handle for AddServer {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Added> {
        blocking(|| session.person.add_server(self))
    }
}

impl Handle for EditServer {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Added> {
        blocking(|| session.person.edit_server(self))
    }
}

impl Handle for SaveCall {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<String> {
        blocking(|| session.person.save_call(self))
    }
}

impl Handle for RemoveServer {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Removed> {
        session.person.remove_server(&self).await
    }
}

impl Handle for TrustServer {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<()> {
        blocking(|| session.person.trust_server(&self))
    }
}

impl Handle for ListChangedTools {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<ChangedTool>> {
        blocking(|| session.person.changed_tools(&self))
    }
}

impl Handle for AcceptChangedTool {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<()> {
        blocking(|| session.person.accept_changed_tool(&self))
    }
}

impl Handle for ImportServers {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Import> {
        blocking(|| session.person.import_servers(&self))
    }
}
