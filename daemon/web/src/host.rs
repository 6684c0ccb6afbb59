//! What the page needs from the daemon that serves it.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use echolot_proto::{Caller, Home};
use futures_util::future::BoxFuture;
use tokio::sync::mpsc;
use tokio_util::task::TaskTracker;

/// The daemon, as the page sees it.
pub trait PageHost: Send + Sync + 'static {
    /// The state directory, where the page remembers its port and its browsers.
    fn home(&self) -> &Home;

    /// Those of a caller's process variables that hold no secret, and so may be written to disk.
    fn persistable_env(&self, caller: &Caller) -> BTreeMap<String, String>;

    /// Runs the page's listener until the daemon stops, and keeps agents from sending to its `address` meanwhile.
    fn spawn_listener(&self, address: SocketAddr, listener: BoxFuture<'static, ()>);

    /// The connections that the daemon waits for before it stops. Each of the page's WebSockets counts as one.
    fn connections(&self) -> &TaskTracker;

    /// Answers the calls of one connection until it ends.
    fn serve_control(self: Arc<Self>, connection: PageConnection) -> BoxFuture<'static, ()>;
}

/// A control connection from a browser that has proved who it is. It begins without a hello.
pub struct PageConnection {
    pub visitor: Visitor,
    /// The frames from the browser. The channel closes when the browser goes.
    pub incoming: mpsc::Receiver<Vec<u8>>,
    /// The frames for the browser. The WebSocket closes once every sender is dropped.
    pub outgoing: mpsc::Sender<String>,
}

/// Whom a browser acts as.
#[derive(Clone)]
pub struct Visitor {
    /// The `echolot ui` whose link the browser followed.
    pub caller: Arc<Caller>,
    /// The binary of that command, which set-up snippets name.
    pub program: PathBuf,
}
