//! Keeps the HTTP clients' sessions in the snapshot, so that the next host goes on under the same session ids.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use echolot_ops::Agent;
use echolot_proto::lock;
use rmcp::transport::streamable_http_server::session::store::{SessionState, SessionStore, SessionStoreError};

const SNAPSHOT_PART: &str = "http-sessions";
/// How many of the newest sessions are stored, since many clients never end theirs. An older session goes on until the
/// host changes, and then gets a 404.
const MAX_STORED_SESSIONS: usize = 100;

/// rmcp's store of sessions, which writes each change to the agent's snapshot.
pub(super) struct SnapshotSessionStore {
    agent: Arc<Agent>,
    /// The sessions with their ids, oldest first.
    sessions: Mutex<VecDeque<(String, SessionState)>>,
}

impl SnapshotSessionStore {
    /// Makes a store with the sessions that earlier hosts have left in the snapshot.
    pub fn new(agent: Arc<Agent>) -> Self {
        let sessions = agent.kept(SNAPSHOT_PART).ok().flatten().unwrap_or_default();
        Self { agent, sessions: Mutex::new(sessions) }
    }

    /// Removes the session `id`, and stores it anew if there is a `state`.
    fn replace(&self, id: &str, state: Option<&SessionState>) {
        self.agent.snapshot().keep(SNAPSHOT_PART, || {
            let mut sessions = lock(&self.sessions);
            sessions.retain(|(stored_id, _)| stored_id != id);
            if let Some(state) = state {
                sessions.push_back((id.to_owned(), state.clone()));
            }
            if sessions.len() > MAX_STORED_SESSIONS {
                sessions.pop_front();
            }
            sessions.clone()
        });
    }
}

#[async_trait::async_trait]
impl SessionStore for SnapshotSessionStore {
    async fn load(&self, id: &str) -> Result<Option<SessionState>, SessionStoreError> {
        let sessions = lock(&self.sessions);
        let session = sessions.iter().find(|(stored_id, _)| stored_id == id);
        Ok(session.map(|(_, state)| state.clone()))
    }

    async fn store(&self, id: &str, state: &SessionState) -> Result<(), SessionStoreError> {
        self.replace(id, Some(state));
        Ok(())
    }

    async fn delete(&self, id: &str) -> Result<(), SessionStoreError> {
        self.replace(id, None);
        Ok(())
    }
}
