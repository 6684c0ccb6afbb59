//! What all agents of a process are judged with.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, Weak};

use echolot_history::{Database, History};
use echolot_proto::{Code, Error, Home, Result, lock};
use tokio::sync::watch;
use url::Url;

use crate::approvals::Approvals;
use crate::store::TrustStore;
use crate::tuning::Tuning;

/// The stores and the queue behind the gate. A process has one.
pub struct Authority {
    pub home: Home,
    pub trust: TrustStore,
    /// History, which also holds the log of agents' calls.
    pub history: Arc<History>,
    /// The questions that wait for a person. `None` when headless, where there is nobody to ask.
    pub approvals: Option<Approvals>,
    /// Moves on whenever agents, workspaces, watches, approvals for always or history may have changed.
    pub changes: watch::Sender<()>,
    tuner: Tuner,
    /// The addresses that Echolot itself listens on.
    listeners: Mutex<Vec<Weak<SocketAddr>>>,
}

/// Gives the settings as they are now. It is asked each time, so that a change counts at once.
pub type Tuner = Box<dyn Fn() -> Tuning + Send + Sync>;

impl Authority {
    pub fn new(home: Home, approvals: Option<Approvals>, tuner: Tuner) -> Self {
        Self {
            trust: TrustStore::new(&home),
            history: Arc::new(History::new(home.clone())),
            home,
            approvals,
            changes: watch::Sender::default(),
            tuner,
            listeners: Mutex::default(),
        }
    }

    /// Whether this is the daemon, and so someone can be asked.
    pub fn can_ask(&self) -> bool {
        self.approvals.is_some()
    }

    /// The daemon's settings as they are now.
    pub fn tuning(&self) -> Tuning {
        (self.tuner)()
    }

    /// Wakes whoever watches [`Self::changes`].
    pub fn note_change(&self) {
        self.changes.send_replace(());
    }

    pub fn databases(&self) -> [&Database; 2] {
        [self.history.database(), self.trust.database()]
    }

    /// A sentence for each database that this process has set aside since it was last asked.
    pub fn take_database_warnings(&self) -> Vec<String> {
        self.databases().into_iter().filter_map(Database::take_warning).collect()
    }

    /// Keeps every agent from sending to `address`, for as long as the result is kept.
    pub fn shield_listener(&self, address: SocketAddr) -> Arc<SocketAddr> {
        let shield = Arc::new(address);
        let mut listeners = lock(&self.listeners);
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Arc::downgrade(&shield));
        shield
    }

    /// Fails if `url` may lead to one of the [shielded](Self::shield_listener) addresses.
    pub async fn refuse_own_listener(&self, url: &Url) -> Result<()> {
        let port = url.port_or_known_default().unwrap_or_default();
        let own = lock(&self.listeners).iter().filter_map(Weak::upgrade).find(|address| address.port() == port);
        let Some(own) = own else { return Ok(()) };
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_own =
            |ip: IpAddr| own.ip().is_unspecified() || ip == own.ip() || ip.is_loopback() || ip.is_unspecified();
        let may_be_own = match tokio::net::lookup_host((host, port)).await {
            Ok(mut addresses) => addresses.any(|address| is_own(address.ip().to_canonical())),
            // A name that does not resolve here may still do so at a proxy.
            Err(_) => true,
        };
        if may_be_own {
            return Err(Error::new(Code::Refused, "Refused: that address is Echolot's own listener.")
                .hint("No policy or approval allows this."));
        }
        Ok(())
    }
}
