//! What the page's listener answers: its files, and control calls over a WebSocket.

use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::extract::ws::{Message, WebSocket};
use axum::extract::{Query, Request, State, WebSocketUpgrade};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use echolot_engine::lock;
use echolot_mcp_server::Line;
use echolot_proto::Caller;
use serde::Deserialize;
use tokio::sync::mpsc;

use super::access::{Admitted, SESSION_LIFETIME};
use super::{Site, files};
use crate::{Host, connection};

type Shared = State<(Arc<Host>, Arc<Site>)>;

/// `page/lib/rpc.js` has the same figure, and tells the person.
const MAX_CALL: usize = 16 << 20;

pub(super) fn router(host: Arc<Host>, site: Arc<Site>) -> Router {
    let state = (host, site);
    let routes = Router::new().route("/", get(index)).route("/session", get(session)).route("/call", get(call));
    routes.fallback(get(file)).layer(middleware::from_fn_with_state(state.clone(), guard)).with_state(state)
}

impl Site {
    fn authority(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// Cookies know no ports, so the daemons of two state directories need two names.
    fn cookie_name(&self) -> String {
        format!("echolot-{}", self.port)
    }

    fn cookie<'a>(&self, headers: &'a HeaderMap) -> &'a str {
        let mut cookies = text(headers, header::COOKIE).split(';').filter_map(|cookie| cookie.trim().split_once('='));
        cookies.find(|(name, _)| *name == self.cookie_name()).map_or("", |(_, value)| value)
    }
}

/// No other site can reach the page: not by DNS rebinding, not with a request of its own, and not in a frame.
async fn guard(State((_, site)): Shared, request: Request, next: Next) -> Response {
    let (own, headers) = (site.authority(), request.headers());
    let is_from_elsewhere = headers.get(header::ORIGIN).is_some_and(|origin| *origin != format!("http://{own}"));
    let mut response = if text(headers, header::HOST) != own || is_from_elsewhere {
        (StatusCode::FORBIDDEN, format!("This page answers only as http://{own}/, and only to itself.\n"))
            .into_response()
    } else {
        next.run(request).await
    };
    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src data:; \
         connect-src 'self' ws://{own}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'"
    );
    let rules = [
        ("content-security-policy", policy.as_str()),
        ("x-frame-options", "DENY"),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "no-referrer"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("cache-control", "no-store"),
    ];
    let valid = |(name, value)| Some((HeaderName::from_static(name), HeaderValue::from_str(value).ok()?));
    response.headers_mut().extend(rules.into_iter().filter_map(valid));
    response
}

#[derive(Deserialize)]
struct Link {
    token: Option<String>,
}

async fn index(State((host, site)): Shared, Query(Link { token }): Query<Link>, headers: HeaderMap) -> Response {
    let mut access = lock(&site.access);
    if let Some(Admitted { cookie, key, workspace }) = token.and_then(|token| access.admit(&token, host.engine.home()))
    {
        let (name, seconds) = (site.cookie_name(), SESSION_LIFETIME.as_secs());
        let cookie = format!("{name}={cookie}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict");
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        let query = query.extend_pairs(workspace.iter().map(|path| ("workspace", path.to_string_lossy()))).finish();
        return ([(header::SET_COOKIE, cookie)], Redirect::to(&format!("/?{query}#key={key}"))).into_response();
    }
    // The files hold nothing private, and the page then says how to get in.
    let status = if access.knows(site.cookie(&headers)) { StatusCode::OK } else { StatusCode::UNAUTHORIZED };
    (status, serve("index.html")).into_response()
}

async fn file(uri: Uri) -> Response {
    serve(uri.path().trim_start_matches('/'))
}

fn serve(path: &str) -> Response {
    let found = files::find(path).map(|(kind, text)| ([(header::CONTENT_TYPE, kind)], text));
    found.ok_or(StatusCode::NOT_FOUND).into_response()
}

/// A refused WebSocket tells the page nothing, so it asks here whether it is known.
async fn session(State((_, site)): Shared, headers: HeaderMap) -> StatusCode {
    let known = lock(&site.access).identify(site.cookie(&headers), text(&headers, "x-echolot-key"));
    known.map_or(StatusCode::UNAUTHORIZED, |_| StatusCode::NO_CONTENT)
}

/// A browser cannot add a header to a WebSocket, so the key comes as the name of a protocol.
async fn call(State((host, site)): Shared, headers: HeaderMap, upgrade: WebSocketUpgrade) -> Response {
    let mut protocols = text(&headers, header::SEC_WEBSOCKET_PROTOCOL).split(',');
    let key = protocols.find_map(|protocol| protocol.trim().strip_prefix("key.")).unwrap_or_default();
    let known = lock(&site.access).identify(site.cookie(&headers), key);
    let Some((caller, program)) = known.filter(|_| headers.contains_key(header::ORIGIN)) else {
        return StatusCode::UNAUTHORIZED.into_response();
    };
    let upgrade = upgrade.protocols(["echolot"]).max_message_size(MAX_CALL);
    upgrade.on_upgrade(|socket| host.connections.clone().track_future(converse(host, caller, program, socket)))
}

/// Each message is a line of a control connection.
async fn converse(host: Arc<Host>, caller: Arc<Caller>, program: PathBuf, mut socket: WebSocket) {
    let ((lines, mut incoming), (outgoing, mut answers)) = (mpsc::channel(1), mpsc::channel::<String>(16));
    let carrying = async move {
        loop {
            let goes_on = tokio::select! {
                message = socket.recv() => match message {
                    Some(Ok(Message::Text(text))) => lines.try_send(Line::Whole(text.as_bytes().to_vec())).is_ok(),
                    Some(Ok(Message::Ping(_) | Message::Pong(_))) => true,
                    _ => false,
                },
                answer = answers.recv() => match answer {
                    Some(line) => socket.send(line.into()).await.is_ok(),
                    None => false,
                },
            };
            if !goes_on {
                return;
            }
        }
    };
    let incoming = futures_util::stream::poll_fn(|context| incoming.poll_recv(context));
    tokio::join!(connection::control(host.clone(), caller, Some(program), incoming, outgoing), carrying);
    host.tidy.connection_ended(false);
}

fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
