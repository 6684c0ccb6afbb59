//! An MCP client over raw JSON, which shows what a server really sent and names the cause when it misbehaves.
//!
//! From the bottom up: a `transport` moves bytes, the `inbox` sorts what arrives, a `link` pairs requests with
//! answers, the `handshake` finds the server's era, and a [`Connection`] speaks it. [`check`],
//! [`Connection::call`] and [`Connection::watch`] are built on that.
//!
//! The crate knows nothing of workspaces or policy. A child's environment and the HTTP client come in as data.

mod arguments;
pub mod baseline;
mod call;
mod check;
mod connection;
mod failure;
mod handshake;
mod inbox;
mod link;
mod listing;
mod log;
mod param_headers;
mod prepare;
mod questions;
mod shape;
mod tokens;
mod transport;
mod watch;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use call::{Attendant, Outcome};
pub use check::{add_remarks, check};
pub use connection::Connection;
use echolot_proto::lock;
pub use echolot_query::schema;
pub use failure::{Cause, Failure};
pub use listing::{Kind, Listing};
pub use log::{Log, Sink};
pub use prepare::{Call, Prepared};
pub use tokens::{Refusal, Token, TokenSource};
use tokio_util::sync::CancellationToken;
pub use watch::Lists;

/// The longest message that a server may send.
const MAX_MESSAGE: usize = 32_000_000;

/// A server to connect to.
#[derive(Clone)]
pub enum Target {
    Command(Command),
    Url(Endpoint),
}

#[derive(Clone, PartialEq)]
pub struct Command {
    pub program: String,
    pub arguments: Vec<String>,
    pub directory: PathBuf,
    /// All that the child gets. Its `PATH` is where `program` is looked for.
    pub environment: BTreeMap<String, String>,
}

#[derive(Clone)]
pub struct Endpoint {
    pub url: url::Url,
    pub headers: reqwest::header::HeaderMap,
    pub tokens: Option<Arc<dyn TokenSource>>,
    /// Must not follow redirects.
    pub client: reqwest::Client,
}

#[derive(Clone)]
pub struct Options {
    /// How long to wait for each answer.
    pub timeout: Duration,
    pub log: Log,
    /// Ends every wait, so that the server is still shut down in order.
    pub cancel: CancellationToken,
}
