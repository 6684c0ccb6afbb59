//! Carries MCP between the shim's lines and rmcp.
//!
//! The shim owns the agent's side, which is stdio or a port. For stdio each line is one MCP message, and for a port it
//! is one part of an HTTP exchange. Either way, all that goes back passes the [`ShimOutlet`].

mod http;
mod http_sessions;
mod lines;
mod outlet;

pub(crate) use self::http::serve_http;
pub(crate) use self::lines::serve_lines;
pub(crate) use self::outlet::ShimOutlet;

/// One line that the host has read from a connection.
pub enum IncomingLine {
    Whole(Vec<u8>),
    /// The line was longer than the limit, so only its first and last bytes were kept.
    TooLong(Vec<u8>),
}
