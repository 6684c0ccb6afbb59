//! Connections to MCP servers that several calls share: those of a run, or all that the daemon holds.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use echolot_http::NetworkSettings;
use echolot_mcp_client::{Connection, ConnectionLog, ServerCommand};
use echolot_proto::daemon::HeldConnection;
use echolot_proto::inspect::servers::Launch;
use echolot_proto::lock;
use echolot_proto::send::Pair;
use echolot_request::Bearer;
use echolot_workspace::Root;
use tokio::sync::{OnceCell, watch};
use tokio_util::sync::CancellationToken;
use url::Url;

/// Beyond this, the one that has been idle longest is closed.
const MAX_HELD: usize = 32;
/// How long a new connection waits for the one that it replaces, whose process may hold a port or a file.
const HANDOVER: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Pool(Mutex<Vec<Arc<PoolEntry>>>);

/// Which server a connection leads to.
#[derive(Clone, PartialEq)]
pub struct ServerKey {
    pub root: Root,
    pub environment: Option<String>,
    /// A workspace server's slug, or else the origin of a URL.
    pub server: String,
}

/// Everything that a connection was opened with, credentials included.
#[derive(PartialEq)]
pub struct ConnectionKey {
    pub place: ServerKey,
    /// The server's file, before its variables.
    pub file: Option<Launch>,
    pub url: Url,
    pub headers: Vec<Pair>,
    /// Which sign-in it uses. The token itself changes while the connection lasts.
    pub bearer: Option<Bearer>,
    pub command: Option<ServerCommand>,
    pub network: Option<NetworkSettings>,
    pub verify_tls: bool,
}

pub struct PoolEntry {
    key: ConnectionKey,
    pub log: ConnectionLog,
    /// Calls that arrive together open it once.
    pub connection: OnceCell<Connection>,
    pub is_followed: OnceCell<()>,
    /// How many use it, and since when that is so.
    users: watch::Sender<(usize, Instant)>,
    /// Each is set once a connection that this one replaces has closed.
    replaces: Vec<CancellationToken>,
    /// It takes no new user, and closes after its last.
    pub retired: CancellationToken,
    closed: CancellationToken,
}

/// Keeps a slot open.
pub struct EntryUse(pub Arc<PoolEntry>);

impl Pool {
    /// With `fresh`, or if there is none for `key`, the slot is a new one that closes after `idle` without a user.
    pub fn take(
        self: &Arc<Self>,
        key: ConnectionKey,
        fresh: bool,
        idle: Duration,
        log: impl FnOnce() -> ConnectionLog,
    ) -> EntryUse {
        let mut slots = lock(&self.0);
        let is_replaced = |slot: &&Arc<PoolEntry>| {
            let is_dead = slot.connection.get().is_some_and(|connection| !connection.is_open());
            // A caller with another `PATH` has another process, which runs the same old code.
            let is_outdated =
                slot.key.place == key.place && (slot.key.file != key.file || (fresh && key.file.is_some()));
            is_outdated || (slot.key == key && (fresh || is_dead || slot.retired.is_cancelled()))
        };
        let replaces = retire(slots.iter().filter(is_replaced));
        let live = || slots.iter().filter(|slot| !slot.retired.is_cancelled());
        if let Some(slot) = live().find(|slot| slot.key == key) {
            return EntryUse::of(slot);
        }
        if live().count() >= MAX_HELD {
            retire(live().filter(|slot| slot.idle().is_some()).max_by_key(|slot| slot.idle()).into_iter());
        }
        let (connection, is_followed, retired, closed) = Default::default();
        let users = watch::Sender::new((0, Instant::now()));
        let slot = EntryUse::of(&Arc::new(PoolEntry {
            key,
            log: log(),
            connection,
            is_followed,
            users,
            replaces,
            retired,
            closed,
        }));
        slots.push(slot.0.clone());
        tokio::spawn(close_when_done(Arc::downgrade(self), slot.0.clone(), idle));
        slot
    }

    /// A connection that a call still uses closes after that call, and is not waited for long.
    pub async fn close(&self, is_meant: impl Fn(&ServerKey) -> bool) {
        let closed = retire(lock(&self.0).iter().filter(|slot| is_meant(&slot.key.place)));
        wait_for_all(&closed, 2 * HANDOVER).await;
    }

    pub fn list(&self) -> Vec<HeldConnection> {
        let describe = |slot: &Arc<PoolEntry>| {
            let ServerKey { root, environment, server } = slot.key.place.clone();
            let workspace = (root != Root::nowhere()).then(|| root.path().to_owned());
            HeldConnection { server, workspace, environment, idle_seconds: slot.idle().map(|idle| idle.as_secs()) }
        };
        lock(&self.0)
            .iter()
            .filter(|it| it.connection.initialized() && !it.retired.is_cancelled())
            .map(describe)
            .collect()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        retire(lock(&self.0).iter());
    }
}

impl PoolEntry {
    pub async fn wait_for_turn(&self) {
        wait_for_all(&self.replaces, HANDOVER).await;
    }

    fn idle(&self) -> Option<Duration> {
        let (users, since) = *self.users.borrow();
        (users == 0).then(|| since.elapsed())
    }
}

impl EntryUse {
    /// Only under the pool's lock.
    fn of(slot: &Arc<PoolEntry>) -> Self {
        slot.users.send_modify(|(users, _)| *users += 1);
        Self(slot.clone())
    }
}

impl Drop for EntryUse {
    fn drop(&mut self) {
        self.0.users.send_modify(|state| *state = (state.0 - 1, Instant::now()));
    }
}

/// Returns what is set once each has closed.
fn retire<'a>(slots: impl Iterator<Item = &'a Arc<PoolEntry>>) -> Vec<CancellationToken> {
    slots.inspect(|slot| slot.retired.cancel()).map(|slot| slot.closed.clone()).collect()
}

async fn wait_for_all(tokens: &[CancellationToken], patience: Duration) {
    let deadline = tokio::time::Instant::now() + patience;
    for token in tokens {
        let _ = tokio::time::timeout_at(deadline, token.cancelled()).await;
    }
}

async fn close_when_done(pool: Weak<Pool>, slot: Arc<PoolEntry>, idle: Duration) {
    let mut users = slot.users.subscribe();
    loop {
        let _ = users.wait_for(|(users, _)| *users == 0).await;
        let Some(connection) = slot.connection.get() else { break };
        tokio::select! {
            _ = users.changed() => continue,
            () = tokio::time::sleep(idle) => slot.log.event("closing the connection, which has been idle"),
            () = slot.retired.cancelled() => {}
            _ = connection.closed() => {}
        }
        break;
    }
    // From here on nobody finds it, but one may just have.
    let in_pool =
        |work: &dyn Fn(&mut Vec<Arc<PoolEntry>>)| pool.upgrade().iter().for_each(|pool| work(&mut lock(&pool.0)));
    in_pool(&|_| slot.retired.cancel());
    let _ = users.wait_for(|(users, _)| *users == 0).await;
    if let Some(connection) = slot.connection.get() {
        connection.close().await;
    }
    in_pool(&|slots| slots.retain(|other| !Arc::ptr_eq(other, &slot)));
    slot.closed.cancel();
}
