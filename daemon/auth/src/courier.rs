use echolot_proto::Result;
use echolot_proto::text::{shorten, visible_line};
use futures_util::future::BoxFuture;
use url::{Position, Url};

/// This crate's way to the network, to redaction and to the log.
pub trait Courier: Send + Sync {
    /// One exchange, bounded in time and size. It follows no redirect and repeats nothing.
    fn send(&self, request: http::Request<Vec<u8>>) -> BoxFuture<'_, Result<http::Response<Vec<u8>>>>;

    /// From now on, these are masked everywhere.
    fn learn(&self, secrets: &[&str]) -> Result<()>;

    fn mask(&self, text: &str) -> String;

    /// One step, for `--verbose`.
    fn note(&self, step: &str);
}

/// The start of a server's text, masked and on one line.
pub(crate) fn quote(courier: &dyn Courier, text: &str) -> String {
    visible_line(&shorten(&courier.mask(text.trim()), 300))
}

/// An address without its user, password and query, for a message.
pub(crate) fn shown(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
}
