//! The shim's side towards clients on a port. The port, the token and the open responses stay when the host changes.
//!
//! Only the token is checked here. The host's MCP service checks `Host` and `Origin`.

mod bearer;
mod exchanges;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::serve::ListenerExt;
use echolot_proto::serve::MAX_MCP_MESSAGE;
use echolot_proto::{Caller, Error, Result};
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use bearer::RequireBearerToken;
use exchanges::{HttpFront, HttpMessage, ResponsePart};

/// The port of `mcp serve --http`. It is bound before there is a host, and served once there is one.
pub struct McpListener {
    socket: TcpListener,
    pub address: SocketAddr,
    /// The bearer token that clients must send.
    pub token: String,
}

impl McpListener {
    pub async fn bind(address: SocketAddr, caller: &Caller) -> Result<Self> {
        let token = bearer::choose_token(caller)?;
        let unusable = |cause| Error::cannot_listen(address, &cause);
        let socket = TcpListener::bind(address).await.map_err(unusable)?;
        let address = socket.local_addr().map_err(unusable)?;
        Ok(Self { socket, address, token })
    }

    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    /// Starts to accept requests, and returns the front at which they arrive.
    pub fn serve(self) -> HttpFront {
        let (sender, receiver) = mpsc::unbounded_channel();
        let queue = Arc::new(RequestQueue { next_id: AtomicU64::new(0), sender });
        let router = Router::new()
            .route("/mcp", any(forward_request))
            .route_layer(RequireBearerToken::layer(&self.token))
            .with_state(queue);
        // An event stream is many small writes, which Nagle's algorithm would hold back for 40 ms.
        let socket = self.socket.tap_io(|stream| {
            let _ = stream.set_nodelay(true);
        });
        tokio::spawn(axum::serve(socket, router).into_future());
        HttpFront::new(receiver)
    }
}

/// The way from the tasks that handle requests to the shim's loop.
struct RequestQueue {
    next_id: AtomicU64,
    sender: mpsc::UnboundedSender<HttpMessage>,
}

/// Queues a request for the host, and streams the host's response back.
async fn forward_request(State(queue): State<Arc<RequestQueue>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let Ok(body) = axum::body::to_bytes(body, MAX_MCP_MESSAGE).await else {
        let message = format!("A message may be at most {} MiB.\n", MAX_MCP_MESSAGE >> 20);
        return (StatusCode::PAYLOAD_TOO_LARGE, message).into_response();
    };
    let id = queue.next_id.fetch_add(1, Ordering::Relaxed);
    let (part_sender, parts) = mpsc::unbounded_channel();
    let _ = queue.sender.send(HttpMessage::begin(id, &head, &body, part_sender));

    let mut response = ResponseReceiver { id, queue, parts };
    let Some(ResponsePart::Head(response_head)) = response.parts.recv().await else {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    };
    let chunks = futures_util::stream::unfold(response, async |mut response| {
        let ResponsePart::Chunk(chunk) = response.parts.recv().await? else { return None };
        Some((Ok::<_, Infallible>(chunk), response))
    });
    response_head.body(Body::from_stream(chunks)).unwrap_or_else(|_| StatusCode::BAD_GATEWAY.into_response())
}

/// Receives the parts of one response.
///
/// It is dropped with the response, which is how the host learns that a client has hung up.
struct ResponseReceiver {
    id: u64,
    queue: Arc<RequestQueue>,
    parts: mpsc::UnboundedReceiver<ResponsePart>,
}

impl Drop for ResponseReceiver {
    fn drop(&mut self) {
        let _ = self.queue.sender.send(HttpMessage::hang_up(self.id));
    }
}
