//! Sends a request to an MCP server.
//!
//! `connect` gets a connection, and `call` makes one call on it. Only the server knows whether a tool is read-only,
//! so a call gets one permit before it connects, and another if its tool turns out to do more than was assumed.
//! `look_ahead` finds that out before a run starts.

mod call;
mod connect;
mod follow_plugin;
mod look_ahead;

pub use call::{CallResult, McpCaller, deliver_mcp};
pub use connect::{ConnectParams, ConnectionLease};
pub use follow_plugin::{follow_plugin, remember_plugin};
pub use look_ahead::look_ahead;
