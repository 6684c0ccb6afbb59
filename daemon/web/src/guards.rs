//! The `tower` layers that keep other sites and unknown browsers away from the page.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use echolot_proto::{Error, Result, lock};
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::validate_request::{ValidateRequest, ValidateRequestHeaderLayer};

use crate::site::{Site, header_text};

/// Refuses a request whose `Host` or `Origin` is not the page's own. So no other site can reach the page, neither by
/// DNS rebinding nor with a request of its own.
#[derive(Clone)]
pub(crate) struct OwnOriginGuard {
    authority: String,
    origin: String,
}

impl OwnOriginGuard {
    pub fn layer(site: &Site) -> ValidateRequestHeaderLayer<Self> {
        ValidateRequestHeaderLayer::custom(Self { authority: site.authority(), origin: site.origin() })
    }
}

impl ValidateRequest<Body> for OwnOriginGuard {
    type ResponseBody = Body;

    fn validate(&mut self, request: &mut Request) -> Result<(), Response> {
        let headers = request.headers();
        let is_own_host = header_text(headers, header::HOST) == self.authority;
        // A browser sends no `Origin` when it loads a page or its files.
        let is_own_origin = headers.get(header::ORIGIN).is_none_or(|origin| *origin == self.origin);
        if is_own_host && is_own_origin {
            return Ok(());
        }
        let refusal = format!("This page answers only as {}/, and only to itself.\n", self.origin);
        Err((StatusCode::FORBIDDEN, refusal).into_response())
    }
}

/// Refuses a request that lacks the cookie or the key of a known browser. A request that passes gets the browser's
/// [`crate::Visitor`] as an extension.
#[derive(Clone)]
pub(crate) struct BrowserGuard {
    site: Arc<Site>,
    carrier: KeyCarrier,
}

impl BrowserGuard {
    pub fn layer(site: &Arc<Site>, carrier: KeyCarrier) -> ValidateRequestHeaderLayer<Self> {
        ValidateRequestHeaderLayer::custom(Self { site: site.clone(), carrier })
    }
}

impl ValidateRequest<Body> for BrowserGuard {
    type ResponseBody = Body;

    fn validate(&mut self, request: &mut Request) -> Result<(), Response> {
        let cookie = self.site.cookie(request.headers());
        let key = self.carrier.key(request.headers());
        let visitor = key.and_then(|key| lock(&self.site.access).identify(cookie, key));
        let Some(visitor) = visitor else {
            return Err(StatusCode::UNAUTHORIZED.into_response());
        };
        request.extensions_mut().insert(visitor);
        Ok(())
    }
}

/// The part of a request that carries the browser's key.
#[derive(Clone, Copy)]
pub(crate) enum KeyCarrier {
    /// The header `X-Echolot-Key`.
    Header,
    /// The name of a protocol, as in `key.…`, since a browser cannot add a header to a WebSocket.
    WebSocketProtocol,
}

impl KeyCarrier {
    fn key(self, headers: &HeaderMap) -> Option<&str> {
        match self {
            Self::Header => Some(header_text(headers, "x-echolot-key")),
            // A browser always names the origin of a WebSocket, so a request without one does not come from the page.
            Self::WebSocketProtocol if !headers.contains_key(header::ORIGIN) => None,
            Self::WebSocketProtocol => {
                let mut protocols = header_text(headers, header::SEC_WEBSOCKET_PROTOCOL).split(',');
                protocols.find_map(|protocol| protocol.trim().strip_prefix("key."))
            }
        }
    }
}

/// A layer for each header that every response gets. They keep the page out of frames and caches, and let it run no
/// script but its own.
pub(crate) fn security_header_layers(site: &Site) -> Result<Vec<SetResponseHeaderLayer<HeaderValue>>> {
    let authority = site.authority();
    let content_policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src data:; \
         connect-src 'self' ws://{authority}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'"
    );
    let headers = [
        ("content-security-policy", content_policy.as_str()),
        ("x-frame-options", "DENY"),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "no-referrer"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("cache-control", "no-store"),
    ];
    let mut layers = Vec::new();
    for (name, value) in headers {
        let value = HeaderValue::from_str(value).map_err(Error::internal)?;
        layers.push(SetResponseHeaderLayer::overriding(HeaderName::from_static(name), value));
    }
    Ok(layers)
}
