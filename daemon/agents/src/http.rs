//! MCP over Streamable HTTP. The listener and its bearer token are the host's.

use std::sync::Arc;
use std::time::Duration;

use echolot_proto::serve::MAX_MCP_MESSAGE;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;

use crate::Server;

/// A person's client may sit idle over a weekend, and not every one starts a new session by itself.
const SESSION_IDLE_LIMIT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Put into a request's extensions, and cancelled when its response is dropped. rmcp does not tell a handler that a
/// session client has hung up.
#[derive(Clone)]
pub struct ClientGone(pub CancellationToken);

impl Server {
    /// Takes only loopback names in `Host` and `Origin`, so that no web page can reach it through DNS rebinding.
    pub fn http_service(&self, port: u16, stop: CancellationToken) -> StreamableHttpService<Self, LocalSessionManager> {
        let origins = ["localhost", "127.0.0.1", "[::1]"].map(|host| format!("http://{host}:{port}"));
        let config = StreamableHttpServerConfig::default()
            .with_allowed_origins(origins)
            .with_max_request_body_bytes(MAX_MCP_MESSAGE)
            .with_cancellation_token(stop);
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_IDLE_LIMIT);
        let server = self.clone();
        StreamableHttpService::new(move || Ok(server.clone()), Arc::new(sessions), config)
    }
}
