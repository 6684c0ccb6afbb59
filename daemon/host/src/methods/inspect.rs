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
use serde::Serialize;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::dispatch::{Events, Handle, Session};

impl Handle for CheckServer {
    async fn handle(self, session: &Session, events: Events<LogEntry>) -> Result<Report> {
        relay(events, |events| session.person.check_server(self, events)).await
    }
}

impl Handle for CallServer {
    async fn handle(self, session: &Session, events: Events<CallEvent>) -> Result<Called> {
        relay(events, |events| session.person.call_server(self, events)).await
    }
}

impl Handle for AnswerServer {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<()> {
        session.person.answer_server(self)
    }
}

impl Handle for TryPrompt {
    async fn handle(self, session: &Session, events: Events<LogEntry>) -> Result<Trial> {
        relay(events, |events| session.person.try_prompt(self, events)).await
    }
}

impl Handle for ListServers {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Vec<SavedServer>> {
        blocking(|| session.person.list_servers(&self))
    }
}

impl Handle for AddServer {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Added> {
        blocking(|| session.person.add_server(self))
    }
}

impl Handle for EditServer {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Added> {
        blocking(|| session.person.edit_server(self))
    }
}

impl Handle for SaveCall {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<String> {
        blocking(|| session.person.save_call(self))
    }
}

impl Handle for RemoveServer {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Removed> {
        session.person.remove_server(&self).await
    }
}

impl Handle for TrustServer {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<()> {
        blocking(|| session.person.trust_server(&self))
    }
}

impl Handle for ListChangedTools {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Vec<ChangedTool>> {
        blocking(|| session.person.changed_tools(&self))
    }
}

impl Handle for AcceptChangedTool {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<()> {
        blocking(|| session.person.accept_changed_tool(&self))
    }
}

impl Handle for ImportServers {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Import> {
        blocking(|| session.person.import_servers(&self))
    }
}

/// The MCP client never waits for the caller, or a slow terminal would count against the server's timeout. It
/// limits how many events it makes.
pub(super) async fn relay<E: Serialize, F: Future>(
    events: Events<E>,
    work: impl FnOnce(UnboundedSender<E>) -> F,
) -> F::Output {
    let (sender, mut queue) = unbounded_channel();
    let (done, mut is_done) = tokio::sync::oneshot::channel::<()>();
    let working = async {
        let _done = done;
        work(sender).await
    };
    let relaying = async {
        loop {
            tokio::select! {
                biased;
                Some(event) = queue.recv() => drop(events.send(event).await),
                _ = &mut is_done => return,
            }
        }
    };
    tokio::join!(working, relaying).0
}
