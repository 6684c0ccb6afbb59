//! The HTTP clients' sessions, as a part of the snapshot. With it the next host goes on under the same session ids.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use echolot_ops::Agent;
use echolot_proto::lock;
use rmcp::transport::streamable_http_server::session::store::{SessionState, SessionStore, SessionStoreError};

const PART: &str = "http-sessions";
/// Many clients never end a session. An older one than these goes on until the host changes, and then gets a 404.
const MAX_KEPT: usize = 100;

pub(crate) struct Sessions {
    agent: Arc<Agent>,
    all: Mutex<VecDeque<(String, SessionState)>>,
}

impl Sessions {
    pub fn of(agent: Arc<Agent>) -> Self {
        Self { all: Mutex::new(agent.kept(PART).ok().flatten().unwrap_or_default()), agent }
    }

    fn replace(&self, id: &str, state: Option<&SessionState>) {
        self.agent.snapshot().keep(PART, || {
            let mut all = lock(&self.all);
            all.retain(|(kept, _)| kept != id);
            all.extend(state.map(|state| (id.to_owned(), state.clone())));
            if all.len() > MAX_KEPT {
                all.pop_front();
            }
            all.clone()
        });
    }
}

#[async_trait::async_trait]
impl SessionStore for Sessions {
    async fn load(&self, id: &str) -> Result<Option<SessionState>, SessionStoreError> {
        Ok(lock(&self.all).iter().find(|(kept, _)| kept == id).map(|(_, state)| state.clone()))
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
