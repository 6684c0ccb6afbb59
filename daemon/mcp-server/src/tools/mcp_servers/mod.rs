//! The `mcp-servers` toolset, which lists, saves, checks and deletes the workspace's MCP servers.

pub(crate) mod check_mcp_server;
pub(crate) mod delete_mcp_server;
pub(crate) mod list_mcp_servers;
pub(crate) mod save_mcp_server;
