//! MCP over Streamable HTTP. The port and its bearer token are the shim's, which passes each request on as a line.

use std::collections::HashMap;
use std::io::{self, Cursor};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use echolot_ops::Agent;
use echolot_proto::serve::{HttpRequest, HttpResponse, MAX_MCP_MESSAGE};
use futures_util::{Stream, StreamExt};
use http_body_util::{BodyExt, Full};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::{Mutex, MutexGuard};
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::Instrument;

use super::IncomingLine;
use super::http_sessions::SnapshotSessionStore;
use super::outlet::{ShimOutlet, TrafficDirection};
use crate::handler::{AgentHandler, ClientGone};

/// How long a session may be idle. A person's client may sit over a weekend, and not every one starts a new session.
const SESSION_IDLE_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Serves the HTTP requests in `incoming`, each in a task of its own, until they end. `port` is the shim's.
pub(crate) async fn serve_http(
    handler: &AgentHandler,
    port: u16,
    incoming: impl Stream<Item = IncomingLine>,
    outlet: &ShimOutlet,
) {
    let shutdown = CancellationToken::new();
    let endpoint = Arc::new(McpEndpoint::new(handler, port, shutdown.clone(), outlet.clone()));
    let _cleanup = EndpointCleanup { sessions: endpoint.sessions.clone(), _shutdown: shutdown.drop_guard() };
    // Dropping a request's guard cancels its task.
    let mut open_requests = HashMap::<u64, DropGuard>::new();
    let mut incoming = std::pin::pin!(incoming);
    while let Some(IncomingLine::Whole(line)) = incoming.next().await {
        outlet.wait_for_room().await;
        match serde_json::from_slice(&line) {
            Ok(HttpRequest::Begin { id, method, uri, headers, body }) => {
                open_requests.retain(|_, guard| !guard.token().is_cancelled());
                let gone = CancellationToken::new();
                open_requests.insert(id, gone.clone().drop_guard());

                let mut head = http::Request::builder().method(&*method).uri(uri).extension(ClientGone(gone.clone()));
                for (name, value) in headers {
                    head = head.header(name, value);
                }
                let body = BASE64_STANDARD.decode(body).unwrap_or_default();
                let endpoint = endpoint.clone();
                let answering = async move {
                    gone.run_until_cancelled(endpoint.answer(id, head, body)).await;
                    gone.cancel();
                };
                tokio::spawn(answering.in_current_span());
            }
            Ok(HttpRequest::HangUp { id }) => {
                open_requests.remove(&id);
            }
            Err(_) => {}
        }
    }
}

/// rmcp's HTTP service, with what all requests to it share.
struct McpEndpoint {
    service: StreamableHttpService<AgentHandler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    /// rmcp lists a session before it has replayed its handshake, and a request that overtakes that ends the session.
    /// So the request that restores one holds this lock until it is answered.
    restoring: Mutex<()>,
    outlet: ShimOutlet,
}

impl McpEndpoint {
    fn new(handler: &AgentHandler, port: u16, shutdown: CancellationToken, outlet: ShimOutlet) -> Self {
        let config = service_config(&handler.agent, port, shutdown);
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_IDLE_TIMEOUT);
        let sessions = Arc::new(sessions);
        let handler = handler.clone();
        let service = StreamableHttpService::new(move || Ok(handler.clone()), sessions.clone(), config);
        Self { service, sessions, restoring: Mutex::new(()), outlet }
    }

    /// Answers the request that the shim has numbered `id`, and streams the response back in parts.
    async fn answer(&self, id: u64, head: http::request::Builder, body: Vec<u8>) -> io::Result<()> {
        self.log_messages(TrafficDirection::FromAgent, &body).await;
        let Ok(request) = head.body(Full::new(Cursor::new(body))) else {
            self.send(HttpResponse::Head { id, status: 400, headers: Vec::new() }).await?;
            return self.send(HttpResponse::End { id }).await;
        };
        let restoring = self.lock_if_restoring(request.headers()).await;
        let response = self.service.handle(request).await;
        drop(restoring);

        let (head, body) = response.into_parts();
        self.send(HttpResponse::Head { id, status: head.status.as_u16(), headers: text_headers(&head.headers) })
            .await?;
        let mut chunks = body.into_data_stream();
        while let Some(Ok(chunk)) = chunks.next().await {
            self.log_messages(TrafficDirection::ToAgent, &chunk).await;
            self.send(HttpResponse::Chunk { id, body: BASE64_STANDARD.encode(chunk) }).await?;
        }
        self.send(HttpResponse::End { id }).await
    }

    /// Waits until no session is being restored. Keeps the lock if `headers` name a session that rmcp does not list.
    async fn lock_if_restoring(&self, headers: &http::HeaderMap) -> Option<MutexGuard<'_, ()>> {
        let guard = self.restoring.lock().await;
        let session_id = headers.get("mcp-session-id")?.to_str().ok()?;
        let is_listed = self.sessions.sessions.read().await.contains_key(session_id);
        if is_listed { None } else { Some(guard) }
    }

    async fn send(&self, part: HttpResponse) -> io::Result<()> {
        self.outlet.write(serde_json::to_string(&part)? + "\n").await
    }

    /// Logs each MCP message in a piece of a body, which is plain JSON or an event stream.
    async fn log_messages(&self, direction: TrafficDirection, body: &[u8]) {
        for line in body.split(|byte| *byte == b'\n') {
            let data = line.strip_prefix(b"data:").unwrap_or(line);
            if data.trim_ascii().starts_with(b"{") {
                self.outlet.log(direction, data).await;
            }
        }
    }
}

/// Sets up rmcp's checks and its store of sessions.
///
/// `Origin` may only have loopback names, so that no web page can reach the server. On loopback that goes for `Host`
/// too, against DNS rebinding. Beyond loopback, clients use names that only they know, so any `Host` is taken.
fn service_config(agent: &Arc<Agent>, port: u16, shutdown: CancellationToken) -> StreamableHttpServerConfig {
    let origins = ["localhost", "127.0.0.1", "[::1]"].map(|host| format!("http://{host}:{port}"));
    let mut config = StreamableHttpServerConfig::default()
        .with_allowed_origins(origins)
        .with_max_request_body_bytes(MAX_MCP_MESSAGE)
        .with_cancellation_token(shutdown);
    match agent.options().listener {
        Some(address) if address.ip().is_loopback() => config.allowed_hosts.push(address.ip().to_string()),
        _ => config.allowed_hosts.clear(),
    }
    config.session_store = Some(Arc::new(SnapshotSessionStore::new(agent.clone())));
    config
}

/// The headers whose values are text, which is all that a line to the shim can hold.
fn text_headers(headers: &http::HeaderMap) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    for (name, value) in headers {
        if let Ok(value) = value.to_str() {
            pairs.push((name.to_string(), value.to_owned()));
        }
    }
    pairs
}

/// Shuts rmcp's service down and ends its sessions when it is dropped. A session's task lives for as long as its
/// manager lists it, and would keep the agent in the daemon's memory.
struct EndpointCleanup {
    sessions: Arc<LocalSessionManager>,
    _shutdown: DropGuard,
}

impl Drop for EndpointCleanup {
    fn drop(&mut self) {
        let manager = self.sessions.clone();
        let clearing = async move { manager.sessions.write().await.clear() };
        tokio::spawn(clearing.in_current_span());
    }
}
