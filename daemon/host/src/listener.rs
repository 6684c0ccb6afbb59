//! The HTTP side of `serve --http`: the bearer token, and noticing when a client hangs up.

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use echolot_agents::{ClientGone, Server};
use echolot_proto::serve::{MAX_MCP_MESSAGE, ServeEvent};
use futures_util::StreamExt;
use subtle::ConstantTimeEq;
use tokio_util::sync::CancellationToken;

use crate::dispatch::Events;

pub(crate) struct Listener {
    pub server: Server,
    pub token: String,
    /// Set for `--verbose`.
    pub log: Option<Events<ServeEvent>>,
}

impl Listener {
    pub fn router(self, port: u16, stop: CancellationToken) -> Router {
        let service = self.server.http_service(port, stop);
        let router = Router::new().route_service("/mcp", service);
        router.route_layer(middleware::from_fn_with_state(Arc::new(self), guard))
    }

    fn accepts(&self, request: &Request) -> bool {
        let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        given.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && token.trim().as_bytes().ct_eq(self.token.as_bytes()).into()
        })
    }

    async fn log(&self, arrow: char, bytes: &Bytes) {
        let Some(log) = &self.log else { return };
        let messages = bytes.split(|byte| *byte == b'\n').map(|line| line.strip_prefix(b"data:").unwrap_or(line));
        for message in messages.filter(|line| line.trim_ascii().starts_with(b"{")).collect::<Vec<_>>() {
            let _ = log.send(ServeEvent::Message(self.server.log_line(arrow, message))).await;
        }
    }
}

async fn guard(State(listener): State<Arc<Listener>>, request: Request, next: Next) -> Response {
    if !listener.accepts(&request) {
        let message =
            "Send the header `Authorization: Bearer TOKEN`, with the token that `echolot mcp serve` printed.\n";
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], message).into_response();
    }
    let (mut parts, body) = request.into_parts();
    let Ok(body) = axum::body::to_bytes(body, MAX_MCP_MESSAGE).await else {
        let message = format!("A message may be at most {} MiB.\n", MAX_MCP_MESSAGE >> 20);
        return (StatusCode::PAYLOAD_TOO_LARGE, message).into_response();
    };
    listener.log('→', &body).await;

    let gone = CancellationToken::new();
    parts.extensions.insert(ClientGone(gone.clone()));
    let hang_up = gone.drop_guard();
    let response = next.run(Request::from_parts(parts, body.into())).await;
    // The guard moves into the body, which is dropped when the client goes.
    response.map(|body| {
        Body::from_stream(body.into_data_stream().then(move |chunk| {
            let _held = &hang_up;
            let listener = listener.clone();
            async move {
                if let Ok(bytes) = &chunk {
                    listener.log('←', bytes).await;
                }
                chunk
            }
        }))
    })
}
