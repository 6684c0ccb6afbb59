//! The trait through which OAuth reaches the network, and two helpers that make its messages safe to show.

use echolot_proto::Result;
use echolot_proto::text::{shorten, visible_line};
use futures_util::future::BoxFuture;
use url::{Position, Url};

/// The caller's side of OAuth: it sends the requests, masks the secrets and logs the steps.
pub trait OAuthTransport: Send + Sync {
    /// Makes one exchange, bounded in time and size. It must follow no redirect and repeat nothing.
    fn send(&self, request: http::Request<Vec<u8>>) -> BoxFuture<'_, Result<http::Response<Vec<u8>>>>;

    /// Has `secrets` masked everywhere from now on.
    fn learn(&self, secrets: &[&str]) -> Result<()>;

    /// Hides every known secret in `text`.
    fn mask(&self, text: &str) -> String;

    /// Logs one step, for `--verbose`.
    fn note(&self, step: &str);
}

/// Returns the start of a server's text, masked and on one line.
pub(crate) fn quote(transport: &dyn OAuthTransport, text: &str) -> String {
    visible_line(&shorten(&transport.mask(text.trim()), 300))
}

/// Returns an address without its user, password and query, for a message.
pub(crate) fn url_for_message(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
}
