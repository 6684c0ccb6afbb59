//! OAuth 2.1 as a native client speaks it, and MCP's rules for finding and joining an authorization server.

mod answers;
mod browser;
mod challenge;
mod client;
mod discovery;
mod grant;
mod mcp;
mod redirect;
mod registration;

pub use browser::Visitor;
pub use challenge::Challenge;
pub use client::Client;
pub(crate) use client::Tokens;
pub use discovery::{Discovered, discover};
use echolot_proto::{Code, Error};
pub use grant::{Flow, Grant};
pub use mcp::ServerSettings;
use url::{Host, Url};

/// The scopes in `texts`, each once and in order.
pub fn scopes<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut scopes: Vec<String> = Vec::new();
    for scope in texts.into_iter().flat_map(str::split_whitespace) {
        if !scopes.iter().any(|known| known == scope) {
            scopes.push(scope.to_owned());
        }
    }
    scopes
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(ip)) => ip.is_loopback() || ip.is_unspecified(),
        Some(Host::Ipv6(ip)) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
        None => false,
    }
}

fn failure(message: impl Into<String>, hint: impl Into<String>) -> Error {
    Error::new(Code::Authorization, message).hint(hint)
}
