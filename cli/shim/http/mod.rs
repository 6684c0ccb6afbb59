//! Clients on a port. The port, the token and the open responses stay here when the host changes.

mod exchanges;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::serve::ListenerExt;
use echolot_proto::serve::MAX_MCP_MESSAGE;
use echolot_proto::{Caller, Error, Result};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use exchanges::{Exchanges, Message, Part};

pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
    pub token: String,
}

struct Door {
    token: String,
    last_id: AtomicU64,
    messages: mpsc::UnboundedSender<Message>,
}

impl Listener {
    pub async fn bind(address: SocketAddr, caller: &Caller) -> Result<Self> {
        let token = token(caller)?;
        let unusable = |cause| {
            Error::io(format_args!("listen on {address}"), cause).hint("Choose another port, or 0 for a free one.")
        };
        let socket = TcpListener::bind(address).await.map_err(unusable)?;
        Ok(Self { address: socket.local_addr().map_err(unusable)?, socket, token })
    }

    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    pub fn serve(self) -> Exchanges {
        let (messages, queue) = mpsc::unbounded_channel();
        let door = Arc::new(Door { token: self.token, last_id: AtomicU64::new(0), messages });
        // An event stream is many small writes, which Nagle's algorithm would hold back for 40 ms.
        let socket = self.socket.tap_io(|stream| drop(stream.set_nodelay(true)));
        tokio::spawn(axum::serve(socket, Router::new().route("/mcp", any(enter)).with_state(door)).into_future());
        Exchanges::new(queue)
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

impl Door {
    fn accepts(&self, request: &Request) -> bool {
        let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        given.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && token.trim().as_bytes().ct_eq(self.token.as_bytes()).into()
        })
    }
}

async fn enter(State(door): State<Arc<Door>>, request: Request) -> Response {
    if !door.accepts(&request) {
        let message =
            "Send the header `Authorization: Bearer TOKEN`, with the token that `echolot mcp serve` printed.\n";
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], message).into_response();
    }
    let (mut head, body) = request.into_parts();
    let Ok(body) = axum::body::to_bytes(body, MAX_MCP_MESSAGE).await else {
        let message = format!("A message may be at most {} MiB.\n", MAX_MCP_MESSAGE >> 20);
        return (StatusCode::PAYLOAD_TOO_LARGE, message).into_response();
    };
    head.headers.remove(header::AUTHORIZATION);
    let (id, (parts, mut answer)) = (door.last_id.fetch_add(1, Ordering::Relaxed), mpsc::unbounded_channel());
    let _ = door.messages.send(Message::begin(id, &head, &body, parts));
    let presence = Presence { id, door };
    let Some(Part::Head(head)) = answer.recv().await else { return StatusCode::SERVICE_UNAVAILABLE.into_response() };
    let chunks = futures_util::stream::unfold((answer, presence), async |(mut answer, presence)| {
        let Part::Chunk(chunk) = answer.recv().await? else { return None };
        Some((Ok::<_, Infallible>(chunk), (answer, presence)))
    });
    head.body(Body::from_stream(chunks)).unwrap_or_else(|_| StatusCode::BAD_GATEWAY.into_response())
}

/// Dropped with the response, which is how the host learns that a client has hung up.
struct Presence {
    id: u64,
    door: Arc<Door>,
}

impl Drop for Presence {
    fn drop(&mut self) {
        let _ = self.door.messages.send(Message::hang_up(self.id));
    }
}
