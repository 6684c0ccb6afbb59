//! The handlers for checking and calling MCP servers, and a workspace's list of them.

use echolot_common::blocking;
use echolot_ops as ops;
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
        relay(events, |events| ops::servers::check_server(&session.context, self, events)).await
    }
}

impl Handle for CallServer {
    async fn handle(self, session: &ControlSession, events: EventSender<CallEvent>) -> Result<Called> {
        relay(events, |events| ops::servers::call_server(&session.context, self, events)).await
    }
}

impl Handle for AnswerServer {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<()> {
        ops::servers::answer_server(&session.context, self)
    }
}

impl Handle for TryPrompt {
    async fn handle(self, session: &ControlSession, events: EventSender<LogEntry>) -> Result<Trial> {
        relay(events, |events| ops::servers::try_prompt(&session.context, self, events)).await
    }
}

impl Handle for ListServers {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<SavedServer>> {
        blocking(|| ops::servers::list_servers(&session.context, &self))
    }
}

impl Handle for AddServer {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Added> {
        blocking(|| ops::servers::add_server(&session.context, self))
    }
}

impl Handle for EditServer {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Added> {
        blocking(|| ops::servers::edit_server(&session.context, self))
    }
}

impl Handle for SaveCall {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<String> {
        blocking(|| ops::servers::save_call(&session.context, self))
    }
}

impl Handle for RemoveServer {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Removed> {
        ops::servers::remove_server(&session.context, &self).await
    }
}

impl Handle for TrustServer {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<()> {
        blocking(|| ops::servers::trust_server(&session.context, &self))
    }
}

impl Handle for ListChangedTools {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<ChangedTool>> {
        blocking(|| ops::plugins::changed_tools(&session.context, &self))
    }
}

impl Handle for AcceptChangedTool {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<()> {
        blocking(|| ops::plugins::accept_changed_tool(&session.context, &self))
    }
}

impl Handle for ImportServers {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Import> {
        blocking(|| ops::servers::import_servers(&session.context, &self))
    }
}
