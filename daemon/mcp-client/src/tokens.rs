//! The trait through which an HTTP connection gets its bearer tokens.

use std::pin::Pin;

use echolot_proto::{Error, Result};

/// Gives an HTTP connection its bearer token. It is asked for every request, so a connection can outlive any token.
pub trait TokenSource: Send + Sync {
    /// Returns the current token. With `None`, the request goes out without one.
    fn token(&self) -> TokenFuture<'_>;

    /// Returns a token in the place of `refused`, which the server answered with 401. The server has not handled the
    /// request, so with a new token it is repeated once.
    fn replace<'a>(&'a self, refused: &'a str) -> TokenFuture<'a>;

    /// Is told of a refusal that stands, and may explain it. The error's message goes before the client's own, and its
    /// hint and code take the place of the client's.
    fn explain(&self, refusal: &AuthRefusal) -> Option<Error>;
}

/// A response with HTTP 401 or 403.
pub struct AuthRefusal<'a> {
    pub status: u16,
    /// The `WWW-Authenticate` header, or an empty text.
    pub challenge: &'a str,
    /// The token that the refused request had.
    pub token: Option<&'a str>,
}

/// The bearer token that a [`TokenSource`] is looking up, if there is one.
pub type TokenFuture<'a> = Pin<Box<dyn Future<Output = Result<Option<String>>> + Send + 'a>>;
