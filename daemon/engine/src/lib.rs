//! Does the work: sends, runs and writes, for a [`Person`] directly and for an [`Agent`] through the gate.

mod agent;
mod approvals;
mod captures;
mod checks;
mod gate;
mod inspect;
mod known_secrets;
mod person;
mod reviews;
mod run;
mod scope;
mod send;
mod validate;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use echolot_history::History;
use echolot_http::Clients;
use echolot_proto::Home;
use echolot_proto::daemon::AgentStatus;
use echolot_workspace::Root;

pub use agent::{Agent, Call, Opened, Patience, Policies, RequestView, SendOrder, Waiting};
pub use approvals::Approvals;
pub use echolot_history::Entry;
pub use echolot_query as query;
pub use echolot_redact as redact;
pub use echolot_workspace::edit::RequestEdit;
pub use echolot_workspace::template::Syntax;
pub use echolot_workspace::{Parsed, Saved, Tree, model, names};
pub use person::Person;
pub use send::{Overrides, Target};

use captures::Captures;
use known_secrets::KnownSecrets;

/// Everything that outlives one call. A process has one.
pub struct Engine {
    home: Home,
    /// The running binary, which is started again for work that needs a process of its own.
    program: PathBuf,
    history: History,
    clients: Clients,
    /// `None` when headless: there is nobody to ask.
    approvals: Option<Approvals>,
    open: Mutex<HashMap<Root, Arc<OpenWorkspace>>>,
    agents: Mutex<Vec<Weak<Agent>>>,
    listeners: Mutex<Vec<Weak<SocketAddr>>>,
    /// What MCP servers have asked, and a person has yet to answer.
    server_questions: inspect::Questions,
}

/// What is remembered of a workspace between calls. Its files are not: they are read each time.
#[derive(Default)]
struct OpenWorkspace {
    secrets: KnownSecrets,
    persons_captures: Mutex<Captures>,
}

impl Engine {
    pub fn new(home: Home, program: PathBuf, approvals: Option<Approvals>) -> Arc<Self> {
        let (clients, open, agents, listeners, server_questions) = Default::default();
        Arc::new(Self {
            history: History::new(home.clone()),
            home,
            program,
            clients,
            approvals,
            open,
            agents,
            listeners,
            server_questions,
        })
    }

    pub fn approvals(&self) -> Option<&Approvals> {
        self.approvals.as_ref()
    }

    pub fn workspaces(&self) -> Vec<PathBuf> {
        let open = lock(&self.open);
        let mut paths: Vec<_> =
            open.keys().filter(|root| **root != Root::nowhere()).map(|root| root.path().into()).collect();
        paths.sort();
        paths
    }

    pub fn agents(&self) -> Vec<AgentStatus> {
        lock(&self.agents).iter().filter_map(Weak::upgrade).filter_map(|agent| agent.status()).collect()
    }

    /// No agent can send to `address` for as long as the result is kept.
    pub fn shield_listener(&self, address: SocketAddr) -> Arc<SocketAddr> {
        remember(&self.listeners, Arc::new(address))
    }

    fn open(&self, root: &Root) -> Arc<OpenWorkspace> {
        lock(&self.open).entry(root.clone()).or_default().clone()
    }
}

fn remember<T>(list: &Mutex<Vec<Weak<T>>>, item: Arc<T>) -> Arc<T> {
    let mut list = lock(list);
    list.retain(|each| each.strong_count() > 0);
    list.push(Arc::downgrade(&item));
    item
}

/// A panic fails one call, so it must not poison a lock for the others.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For work on the disk or the processor that may take long.
pub fn blocking<T>(work: impl FnOnce() -> T) -> T {
    tokio::task::block_in_place(work)
}

/// Eight random hex digits: short enough to type, and only ever compared among a few.
fn short_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..8].to_owned()
}
