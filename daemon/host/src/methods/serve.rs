use std::net::Ipv4Addr;

use axum::serve::ListenerExt;
use echolot_proto::serve::{ServeEvent, ServeHttp};
use echolot_proto::{Caller, Error, Result};
use tokio::net::TcpListener;

use crate::connection::admit_agent;
use crate::dispatch::{Events, Handle, Session};
use crate::listener::Listener;

impl Handle for ServeHttp {
    async fn handle(self, session: &Session, events: Events<ServeEvent>) -> Result<()> {
        let (caller, stop) = (&session.person.caller, &session.person.cancel);
        let token = token(caller)?;
        let log = self.options.verbose.then(|| events.clone());
        let (server, serving) = admit_agent(&session.host, caller.clone(), self.options)?;

        let unusable = |cause| {
            Error::io(format_args!("listen on 127.0.0.1:{}", self.port), cause)
                .hint("Choose another port, or 0 for a free one.")
        };
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).await.map_err(unusable)?;
        let address = socket.local_addr().map_err(unusable)?;
        let _shield = session.host.engine.shield_listener(address);
        let router =
            Listener { server: server.clone(), token: token.clone(), log }.router(address.port(), stop.clone());
        events.send(ServeEvent::Listening { url: format!("http://{address}/mcp"), token, serving }).await?;

        // An event stream is many small writes, which Nagle's algorithm would hold back for 40 ms.
        let socket = socket.tap_io(|stream| drop(stream.set_nodelay(true)));
        let serving = axum::serve(socket, router).with_graceful_shutdown(stop.clone().cancelled_owned());
        stop.run_until_cancelled(serving.into_future()).await;
        server.close().await;
        Ok(())
    }
}

fn token(caller: &Caller) -> Result<String> {
    match caller.variable("ECHOLOT_MCP_TOKEN").map(str::trim) {
        Some(token) if !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(token.to_owned()),
        Some(_) => {
            Err(Error::usage("ECHOLOT_MCP_TOKEN cannot be sent in a header.").hint("Use visible ASCII without spaces."))
        }
        None => Ok(hex::encode(rand::random::<[u8; 24]>())),
    }
}
