//! What the page's listener answers: its files, and control calls over a WebSocket.

use std::sync::Arc;

use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::{FromRequestParts, Query, Request, State, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Extension, Router, middleware};
use echolot_proto::{Result, lock};
use serde::Deserialize;

use crate::access::{Admission, BROWSER_LIFETIME};
use crate::guards::{BrowserGuard, KeyCarrier, OwnOriginGuard, security_header_layers};
use crate::host::Visitor;
use crate::site::Site;
use crate::{files, socket};

/// The longest call, in bytes. `page/lib/rpc.js` has the same figure, and tells the person.
const MAX_CALL: usize = 16 << 20;

/// All routes with their guards. A layer that is added later sees a request earlier.
pub(crate) fn router(site: &Arc<Site>) -> Result<Router> {
    let session_route = get(confirm_session).route_layer(BrowserGuard::layer(site, KeyCarrier::Header));
    let call_route = get(open_socket)
        .route_layer(BrowserGuard::layer(site, KeyCarrier::WebSocketProtocol))
        .route_layer(middleware::map_request(require_websocket));
    let mut router = Router::new()
        .route("/", get(index))
        .route("/session", session_route)
        .route("/call", call_route)
        .fallback(get(file))
        .layer(OwnOriginGuard::layer(site));
    for layer in security_header_layers(site)? {
        router = router.layer(layer);
    }
    Ok(router.with_state(site.clone()))
}

#[derive(Deserialize)]
struct IndexQuery {
    /// The token of a link from `echolot ui`.
    token: Option<String>,
}

/// Lets in a browser that brings a valid token, and gives any other the page itself.
async fn index(State(site): State<Arc<Site>>, Query(query): Query<IndexQuery>, headers: HeaderMap) -> Response {
    let mut access = lock(&site.access);
    if let Some(token) = query.token
        && let Some(admission) = access.admit(&token, site.host.as_ref())
    {
        return redirect_with_credentials(&site, admission);
    }
    // The files hold nothing private, so an unknown browser gets the page too, which then says how to get in.
    let status = if access.knows(site.cookie(&headers)) { StatusCode::OK } else { StatusCode::UNAUTHORIZED };
    (status, file_response("index.html")).into_response()
}

/// Hands a browser its cookie, and its key in the fragment of the address, which a browser sends to no server.
fn redirect_with_credentials(site: &Site, admission: Admission) -> Response {
    let Admission { cookie, key, workspace } = admission;
    let name = site.cookie_name();
    let seconds = BROWSER_LIFETIME.as_secs();
    let set_cookie = format!("{name}={cookie}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict");

    let mut query = url::form_urlencoded::Serializer::new(String::new());
    if let Some(workspace) = workspace {
        query.append_pair("workspace", &workspace.to_string_lossy());
    }
    let location = format!("/?{}#key={key}", query.finish());
    ([(header::SET_COOKIE, set_cookie)], Redirect::to(&location)).into_response()
}

async fn file(uri: Uri) -> Response {
    file_response(uri.path().trim_start_matches('/'))
}

fn file_response(path: &str) -> Response {
    match files::find(path) {
        Some(file) => ([(header::CONTENT_TYPE, file.media_type)], file.content).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

/// Tells a browser that has passed the guard that it is known. The page asks here, since a refused WebSocket tells it
/// nothing.
async fn confirm_session() -> StatusCode {
    StatusCode::NO_CONTENT
}

/// Tells a request that is no WebSocket handshake what is wrong with it, whoever sends it.
async fn require_websocket(request: Request) -> Result<Request, WebSocketUpgradeRejection> {
    let (parts, body) = request.into_parts();
    // The extractor takes the upgrade out of what it is given, and the handler still needs that.
    let mut copy = parts.clone();
    let _upgrade = WebSocketUpgrade::from_request_parts(&mut copy, &()).await?;
    Ok(Request::from_parts(parts, body))
}

async fn open_socket(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let upgrade = upgrade.protocols(["echolot"]).max_message_size(MAX_CALL);
    upgrade.on_upgrade(move |websocket| {
        let serving = socket::serve(site.host.clone(), visitor, websocket);
        site.host.connections().track_future(serving)
    })
}
