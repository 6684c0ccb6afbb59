//! MCP over Streamable HTTP. The port and its bearer token are the shim's, which passes each request on as a line.

use std::collections::HashMap;
use std::io::{self, Cursor};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use echolot_proto::serve::{HttpRequest, HttpResponse, MAX_MCP_MESSAGE};
use futures_util::{Stream, StreamExt};
use http_body_util::{BodyExt, Full};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::Mutex;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::sessions::Sessions;
use crate::{Line, Outlet, Server};

/// A person's client may sit idle over a weekend, and not every one starts a new session by itself.
const SESSION_IDLE_LIMIT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

type Service = StreamableHttpService<Server, LocalSessionManager>;

/// Put into a request's extensions, and cancelled when its response is dropped. rmcp does not tell a handler that a
/// session client has hung up.
#[derive(Clone)]
pub(crate) struct ClientGone(pub CancellationToken);

impl Server {
    pub(crate) async fn serve_http(&self, port: u16, incoming: impl Stream<Item = Line>, outlet: &Outlet) {
        let ended = CancellationToken::new();
        let (service, sessions) = self.http_service(port, ended.clone());
        let restoring = Arc::new(Mutex::new(sessions.clone()));
        let _ends = Ending { sessions, _ended: ended.drop_guard() };
        let (mut open, mut incoming) = (HashMap::<u64, DropGuard>::new(), std::pin::pin!(incoming));
        while let Some(Line::Whole(line)) = incoming.next().await {
            outlet.wait_for_room().await;
            match serde_json::from_slice(&line) {
                Ok(HttpRequest::Begin { id, method, uri, headers, body }) => {
                    open.retain(|_, gone| !gone.token().is_cancelled());
                    let gone = CancellationToken::new();
                    open.insert(id, gone.clone().drop_guard());
                    let head = http::Request::builder().method(&*method).uri(uri).extension(ClientGone(gone.clone()));
                    let head = headers.into_iter().fold(head, |head, (name, value)| head.header(name, value));
                    let body = BASE64_STANDARD.decode(body).unwrap_or_default();
                    let exchange =
                        Exchange { id, service: service.clone(), restoring: restoring.clone(), outlet: outlet.clone() };
                    tokio::spawn(async move {
                        gone.run_until_cancelled(exchange.run(head, body)).await;
                        gone.cancel();
                    });
                }
                Ok(HttpRequest::HangUp { id }) => drop(open.remove(&id)),
                Err(_) => {}
            }
        }
    }

    /// Takes only loopback names in `Origin`, so that no web page can reach it. On loopback that goes for `Host` too,
    /// against DNS rebinding. Beyond it, clients use names that only they know.
    fn http_service(&self, port: u16, ended: CancellationToken) -> (Service, Arc<LocalSessionManager>) {
        let origins = ["localhost", "127.0.0.1", "[::1]"].map(|host| format!("http://{host}:{port}"));
        let mut config = StreamableHttpServerConfig::default()
            .with_allowed_origins(origins)
            .with_max_request_body_bytes(MAX_MCP_MESSAGE)
            .with_cancellation_token(ended);
        match self.agent.options().listener.map(|address| address.ip()).filter(|ip| ip.is_loopback()) {
            Some(loopback) => config.allowed_hosts.push(loopback.to_string()),
            None => config.allowed_hosts.clear(),
        }
        config.session_store = Some(Arc::new(Sessions::of(self.agent.clone())));
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_IDLE_LIMIT);
        let (server, sessions) = (self.clone(), Arc::new(sessions));
        (StreamableHttpService::new(move || Ok(server.clone()), sessions.clone(), config), sessions)
    }
}

/// A session's task lives for as long as its manager lists it, and would keep the agent in the daemon's memory.
struct Ending {
    sessions: Arc<LocalSessionManager>,
    _ended: DropGuard,
}

impl Drop for Ending {
    fn drop(&mut self) {
        let manager = self.sessions.clone();
        tokio::spawn(async move { manager.sessions.write().await.clear() });
    }
}

struct Exchange {
    id: u64,
    service: Service,
    /// rmcp lists a session before it has replayed its handshake, and a request that overtakes that ends the session.
    /// So the request that restores one holds this lock until it is answered.
    restoring: Arc<Mutex<Arc<LocalSessionManager>>>,
    outlet: Outlet,
}

impl Exchange {
    async fn run(&self, head: http::request::Builder, body: Vec<u8>) -> io::Result<()> {
        let id = self.id;
        self.log('→', &body).await;
        let Ok(request) = head.body(Full::new(Cursor::new(body))) else {
            self.send(HttpResponse::Head { id, status: 400, headers: Vec::new() }).await?;
            return self.send(HttpResponse::End { id }).await;
        };
        let manager = self.restoring.lock().await;
        let restores = match request.headers().get("mcp-session-id").and_then(|id| id.to_str().ok()) {
            Some(session) => !manager.sessions.read().await.contains_key(session),
            None => false,
        };
        let held = restores.then_some(manager);
        let (head, body) = self.service.handle(request).await.into_parts();
        drop(held);
        let headers =
            head.headers.iter().filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())));
        self.send(HttpResponse::Head { id, status: head.status.as_u16(), headers: headers.collect() }).await?;
        let mut chunks = body.into_data_stream();
        while let Some(Ok(chunk)) = chunks.next().await {
            self.log('←', &chunk).await;
            self.send(HttpResponse::Chunk { id, body: BASE64_STANDARD.encode(chunk) }).await?;
        }
        self.send(HttpResponse::End { id }).await
    }

    async fn send(&self, part: HttpResponse) -> io::Result<()> {
        self.outlet.write(serde_json::to_string(&part)? + "\n").await
    }

    async fn log(&self, arrow: char, bytes: &[u8]) {
        let lines = bytes.split(|byte| *byte == b'\n').map(|line| line.strip_prefix(b"data:").unwrap_or(line));
        for message in lines.filter(|line| line.trim_ascii().starts_with(b"{")).collect::<Vec<_>>() {
            self.outlet.log(arrow, message).await;
        }
    }
}
