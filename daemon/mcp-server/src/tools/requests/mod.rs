//! The `requests` toolset, which is always offered.

pub(crate) mod await_approval;
pub(crate) mod check_graphql;
pub(crate) mod create_request;
pub(crate) mod fetch_graphql_schema;
pub(crate) mod get_request;
pub(crate) mod list_environments;
pub(crate) mod list_history;
pub(crate) mod list_requests;
pub(crate) mod query_response;
pub(crate) mod run_mock;
pub(crate) mod run_requests;
pub(crate) mod send_request;
pub(crate) mod update_request;

use echolot_ops::SendTarget;
use echolot_proto::{Error, Result};
use echolot_workspace::model::{McpCall, Request};
use serde_json::{Value, json};

/// The request that exactly one of the arguments `path` and `url` gives.
fn send_target(path: Option<String>, url: Option<String>) -> Result<SendTarget> {
    match (path, url) {
        (Some(path), None) => Ok(SendTarget::Saved(path)),
        (None, Some(url)) => Ok(SendTarget::Url(url)),
        _ => Err(Error::usage("Give either `path` or `url`.").hint("list_requests shows the saved paths.")),
    }
}

/// The server that an MCP request goes to, and what it calls there. Other requests have no such description.
fn describe_mcp_call(request: &Request) -> Option<Value> {
    let McpCall { server, subject } = request.mcp.as_ref()?;
    Some(json!({"server": server, subject.key(): subject.name()}))
}
