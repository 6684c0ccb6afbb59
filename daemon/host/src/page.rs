//! Gives the web page what it needs from the daemon.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use echolot_mcp_server::IncomingLine;
use echolot_proto::{Caller, Home};
use echolot_web::{PageConnection, PageHost};
use futures_util::future::BoxFuture;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::host::Host;
use crate::{control, log};

impl PageHost for Host {
    fn home(&self) -> &Home {
        self.engine.home()
    }

    fn persistable_env(&self, caller: &Caller) -> BTreeMap<String, String> {
        echolot_ops::persistable_env(caller)
    }

    fn spawn_listener(&self, address: SocketAddr, listener: BoxFuture<'static, ()>) {
        let shield = self.engine.shield_listener(address);
        let stopping = self.stopping.clone();
        // The listener outlives the call that opened it, and so does not take that call's span along.
        tokio::spawn(async move {
            let _shield = shield;
            stopping.run_until_cancelled(listener).await;
        });
    }

    fn connections(&self) -> &TaskTracker {
        &self.connections
    }

    fn serve_control(self: Arc<Self>, connection: PageConnection) -> BoxFuture<'static, ()> {
        let span = log::connection_span("page", &connection.visitor.caller);
        Box::pin(serve_page_connection(self, connection).instrument(span))
    }
}

async fn serve_page_connection(host: Arc<Host>, connection: PageConnection) {
    let PageConnection { visitor, mut incoming, outgoing } = connection;
    let lines = futures_util::stream::poll_fn(|context| {
        incoming.poll_recv(context).map(|frame| frame.map(IncomingLine::Whole))
    });
    tracing::debug!("The connection opened");
    control::serve(host.clone(), visitor.caller, Some(visitor.program), Vec::new(), lines, outgoing).await;
    tracing::debug!("The connection closed");
    host.idle_cleanup.connection_ended();
}
