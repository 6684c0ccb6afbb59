//! The `mcp-servers` toolset.

pub(crate) mod check_mcp_server;
pub(crate) mod delete_mcp_server;
pub(crate) mod list_mcp_servers;
pub(crate) mod save_mcp_server;
