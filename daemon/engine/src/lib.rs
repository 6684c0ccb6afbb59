//! Does the work: sends, runs and writes, for a [`Person`] directly and for an [`Agent`] through the gate.

mod agent;
mod approvals;
mod authorship;
pub mod capabilities;
mod captures;
mod checks;
mod cookies;
pub mod desktop;
mod download;
pub mod flows;
mod gate;
mod graphql;
mod import;
mod inspect;
mod known_secrets;
mod lasting;
mod mocks;
mod moves;
mod open;
mod oversight;
mod past;
mod person;
pub mod plugins;
mod reviews;
mod run;
mod scope;
mod secrets;
mod send;
mod setup;
mod sign_in;
mod specs;
mod stored;
mod validate;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use echolot_auth::store::Vault;
use echolot_history::History;
use echolot_http::Clients;
use echolot_proto::Home;
use echolot_proto::daemon::HeldConnection;
use echolot_workspace::Root;
use sha2::{Digest, Sha256};
use tokio::sync::watch;

pub use agent::{Agent, Call, GraphqlCheck, Opened, Policies, RequestView, SendOrder, Waiting};
pub use approvals::Approvals;
pub use echolot_history::Entry;
pub use echolot_openapi::Spec;
pub use echolot_proto::lock;
pub use echolot_query as query;
pub use echolot_redact as redact;
pub use echolot_workspace::edit::{Assignment, Deletion, Destination, MockEdit, MockSettings, RequestEdit};
pub use echolot_workspace::template::{Syntax, made_up_names};
pub use echolot_workspace::{Parsed, Saved, Tree, model, names, read_named};
pub use inspect::mask_definitions;
pub use lasting::lasting_variables;
pub use person::Person;
pub use send::{Overrides, Target};

use capabilities::Toolbox;
use open::OpenWorkspace;
use send::mcp::Pool;

/// Everything that outlives one call. A process has one.
pub struct Engine {
    home: Home,
    /// The running binary, which is started again for work that needs a process of its own.
    program: PathBuf,
    toolbox: &'static dyn Toolbox,
    history: Arc<History>,
    clients: Arc<Clients>,
    vault: Arc<Vault>,
    /// `None` when headless: there is nobody to ask.
    approvals: Option<Approvals>,
    tuning: Tuner,
    changed: watch::Sender<()>,
    workspaces: open::Workspaces,
    /// When headless it holds only plugins, and any other connection ends with its command.
    connections: Arc<Pool>,
    watches: inspect::KeptWatches,
    agents: Mutex<Vec<Weak<Agent>>>,
    listeners: Mutex<Vec<Weak<SocketAddr>>>,
    /// What MCP servers have asked, and a person has yet to answer.
    server_questions: inspect::Questions,
    flow_questions: flows::Questions,
    sign_ins: sign_in::Waiting,
}

/// What the daemon's settings decide.
#[derive(Clone, Copy, Default)]
pub struct Tuning {
    /// Until a call that waits for a person answers with a pending id.
    pub wait: Duration,
    /// Until a question is denied.
    pub expiry: Duration,
    /// Questions of one agent.
    pub max_waiting: usize,
    /// Until a connection that nothing uses is closed.
    pub idle: Duration,
}

/// Asked each time, so that a change counts at once.
type Tuner = Box<dyn Fn() -> Tuning + Send + Sync>;

impl Engine {
    pub fn headless(home: Home, program: PathBuf, toolbox: &'static dyn Toolbox) -> Arc<Self> {
        let tuning = Tuning { wait: Duration::from_secs(45), idle: Duration::from_secs(600), ..Tuning::default() };
        Self::new(home, program, toolbox, None, Box::new(move || tuning))
    }

    /// Opens what the last daemon had open, and takes up its watches.
    pub fn for_daemon(home: Home, program: PathBuf, toolbox: &'static dyn Toolbox, tuning: Tuner) -> Arc<Self> {
        let engine = Self::new(home, program, toolbox, Some(Approvals::default()), tuning);
        engine.reopen();
        engine
    }

    fn new(
        home: Home,
        program: PathBuf,
        toolbox: &'static dyn Toolbox,
        approvals: Option<Approvals>,
        tuning: Tuner,
    ) -> Arc<Self> {
        let (clients, workspaces, connections, watches, agents, listeners, server_questions) = Default::default();
        Arc::new(Self {
            history: Arc::new(History::new(home.clone())),
            vault: Vault::new(home.clone()),
            flow_questions: Default::default(),
            sign_ins: Default::default(),
            toolbox,
            home,
            program,
            clients,
            approvals,
            tuning,
            changed: watch::Sender::default(),
            workspaces,
            connections,
            watches,
            agents,
            listeners,
            server_questions,
        })
    }

    /// Ends the watches without forgetting them, and every server process in order.
    pub async fn shut_down(&self) {
        self.watches.suspend();
        self.connections.close(|_| true).await;
    }

    /// Closes the connections to APIs that were kept for the next request.
    pub fn hang_up(&self) {
        self.clients.clear();
    }

    /// Drops the specs that were kept parsed, and the databases' cached pages.
    pub fn drop_caches(&self) {
        self.history.drop_caches();
        self.opened().iter().for_each(|open| open.specs.clear());
    }

    /// Moves on whenever agents, workspaces, watches, approvals for always or history may have changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    fn note_change(&self) {
        self.changed.send_replace(());
    }

    pub fn approvals(&self) -> Option<&Approvals> {
        self.approvals.as_ref()
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Where what is deleted from a workspace goes.
    fn trash(&self) -> echolot_proto::Result<PathBuf> {
        self.home.create().map(|()| self.home.path().join("trash"))
    }

    /// It has a folder for each workspace.
    fn workspace_states(&self) -> PathBuf {
        self.home.path().join("workspaces")
    }

    /// What is kept of one workspace outside of it: where it was seen, its flows' journals, and its plugins' tools.
    fn state_of(&self, root: &Root) -> PathBuf {
        let name = names::slug(&root.path().file_stem().unwrap_or_default().to_string_lossy());
        self.workspace_states().join(format!("{name}-{}", digest(&root.path().to_string_lossy(), 12)))
    }

    pub fn tuning(&self) -> Tuning {
        (self.tuning)()
    }

    pub fn connections(&self) -> Vec<HeldConnection> {
        self.connections.list()
    }

    /// For work on so many bytes that ends in history, where another call may be at something long.
    fn recording<T>(&self, bytes: u64, work: impl FnOnce() -> T) -> T {
        if self.history.is_ready() { blocking_if_large(bytes, work) } else { blocking(work) }
    }

    /// What a person should look at.
    pub fn problems(&self) -> Vec<String> {
        [self.history.damaged(), self.workspace_problems()].concat()
    }

    /// No agent can send to `address` for as long as the result is kept.
    pub fn shield_listener(&self, address: SocketAddr) -> Arc<SocketAddr> {
        remember(&self.listeners, Arc::new(address))
    }
}

fn remember<T>(list: &Mutex<Vec<Weak<T>>>, item: Arc<T>) -> Arc<T> {
    let mut list = lock(list);
    list.retain(|each| each.strong_count() > 0);
    list.push(Arc::downgrade(&item));
    item
}

/// For work on the disk or the processor that may take long.
pub fn blocking<T>(work: impl FnOnce() -> T) -> T {
    tokio::task::block_in_place(work)
}

/// Handing a thread over costs more than work on a small body does.
pub fn blocking_if_large<T>(bytes: u64, work: impl FnOnce() -> T) -> T {
    if bytes > 32 << 10 { blocking(work) } else { work() }
}

/// For the few places where code that is otherwise synchronous needs the keyring.
fn block_on<T>(work: impl Future<Output = T>) -> T {
    blocking(|| tokio::runtime::Handle::current().block_on(work))
}

/// Eight random hex digits: short enough to type, and only ever compared among a few.
fn short_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..8].to_owned()
}

/// The first `digits` hex digits of its SHA-256.
fn digest(text: &str, digits: usize) -> String {
    hex::encode(Sha256::digest(text))[..digits].to_owned()
}

/// In UTC, to the millisecond.
fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
