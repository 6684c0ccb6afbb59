//! The token that a client on the port must send, and the layer that checks it.

use std::sync::Arc;

use axum::body::Body;
use axum::http::{HeaderMap, Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use echolot_proto::{Caller, Error, Result};
use subtle::ConstantTimeEq;
use tower_http::validate_request::{ValidateRequest, ValidateRequestHeaderLayer};

/// Refuses a request without the right token, and takes the token out of any other, so that no host sees it.
///
/// tower-http's own bearer check does not compare in constant time, and does not tell the client what to send.
#[derive(Clone)]
pub struct RequireBearerToken {
    token: Arc<str>,
}

impl RequireBearerToken {
    pub fn layer(token: &str) -> ValidateRequestHeaderLayer<Self> {
        ValidateRequestHeaderLayer::custom(Self { token: token.into() })
    }

    fn accepts(&self, headers: &HeaderMap) -> bool {
        let authorization = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let Some((scheme, token)) = authorization.and_then(|value| value.split_once(' ')) else { return false };
        scheme.eq_ignore_ascii_case("bearer") && token.trim().as_bytes().ct_eq(self.token.as_bytes()).into()
    }
}

impl<B> ValidateRequest<B> for RequireBearerToken {
    type ResponseBody = Body;

    fn validate(&mut self, request: &mut Request<B>) -> Result<(), Response> {
        if !self.accepts(request.headers()) {
            let message =
                "Send the header `Authorization: Bearer TOKEN`, with the token that `echolot mcp serve` printed.\n";
            return Err((StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], message).into_response());
        }
        request.headers_mut().remove(header::AUTHORIZATION);
        Ok(())
    }
}

/// Returns the token in `ECHOLOT_MCP_TOKEN`, or else a random one.
pub fn choose_token(caller: &Caller) -> Result<String> {
    let Some(token) = caller.variable("ECHOLOT_MCP_TOKEN").map(str::trim) else {
        return Ok(hex::encode(rand::random::<[u8; 24]>()));
    };
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        let error = Error::usage("ECHOLOT_MCP_TOKEN cannot be sent in a header.");
        return Err(error.hint("Use visible ASCII without spaces."));
    }
    Ok(token.to_owned())
}
