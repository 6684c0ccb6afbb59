//! Takes one request from its draft to its checked and recorded response.
//!
//! A [`Pipeline`] belongs to one send, run or flow, and knows its actor. [`send`] takes a draft through these steps, whoever that is:
//!
//! 1. Pre-request scripts change the draft (`scripts`).
//! 2. The draft is prepared, and the actor gets a permit for exactly that request.
//! 3. `protocol` sends it, over HTTP with its redirects or to an MCP server. Only `permitted` touches the network or the files.
//! 4. Captures are taken from the [`RawResponse`], and test scripts run.
//! 5. `record` masks the response, stores it in history and runs its checks, in that order. The result is a [`Sent`].
//!
//! Connections to MCP servers come from a [`Pool`]. A [`Plugin`] is such a server whose tools are offered to agents, and its tools are kept
//! on disk. [`Services`] has what all pipelines of a process share.
//!
//! This crate is internal to Echolot. Its items are no public interface, and change with any release.

mod checks;
mod client;
mod extract;
mod oauth_transport;
pub mod permitted;
mod pipeline;
mod plugin;
mod pool;
mod protocol;
mod record;
mod response;
mod scripts;
mod send;
mod sent;
mod server_log;
mod server_memory;
mod tokens;
mod tool_cache;

pub use checks::compare::is_type;
pub use client::client;
pub use oauth_transport::oauth_transport;
pub use pipeline::{Pipeline, ScriptRunState, Services};
pub use plugin::definition::mask_definitions;
pub use plugin::itself::{plugin_diagnostics, refuse_itself, refuse_serving_itself, server_title};
pub use plugin::{Plugin, PluginStatus};
pub use pool::ServerKey;
pub use protocol::mcp::connect::{ConnectParams, ConnectionLease};
pub use protocol::mcp::{CallResult, McpCaller, follow_plugin, look_ahead};
pub use record::missing_from_history;
pub use response::BodyView;
pub use send::{mark_outdated, send, unrenewed};
pub use sent::Sent;
pub use server_memory::ServerMemory;
pub use tokens::SIGN_IN_REQUIRED;
