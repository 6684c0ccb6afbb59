use std::pin::Pin;

use echolot_proto::{Error, Result};

pub type Token<'a> = Pin<Box<dyn Future<Output = Result<Option<String>>> + Send + 'a>>;

/// Gives an HTTP connection its bearer token. It is asked for every request, so a connection can outlive any token.
pub trait TokenSource: Send + Sync {
    /// With `None`, the request goes out without one.
    fn token(&self) -> Token<'_>;

    /// The server answered `refused` with 401, and so has not handled the request. With a token, it is repeated once.
    fn replace<'a>(&'a self, refused: &'a str) -> Token<'a>;

    /// Is told of a refusal that stands. A message that it returns goes before the client's, and a hint in its place.
    fn explain(&self, refusal: &Refusal) -> Option<Error>;
}

/// HTTP 401 or 403.
pub struct Refusal<'a> {
    pub status: u16,
    /// `WWW-Authenticate`, or nothing.
    pub challenge: &'a str,
    pub token: Option<&'a str>,
}
