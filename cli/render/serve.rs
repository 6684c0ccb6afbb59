//! What `mcp serve` says about itself on standard error.

use echolot_proto::policy::Policy;
use echolot_proto::text::visible_line;

use super::warning;

/// What a client needs to reach `mcp serve --http`.
pub struct ServedEndpoint<'a> {
    pub url: String,
    pub token: &'a str,
}

/// The first lines. Without an `endpoint`, the server is on standard input and output.
pub fn banner(
    workspace: &str,
    policy: Policy,
    is_daemon: bool,
    endpoint: Option<ServedEndpoint>,
    warnings: &[String],
) -> String {
    let name = visible_line(workspace);
    let mut lines = match endpoint {
        None => vec![format!("Echolot MCP server for {name} on stdio (policy {policy})")],
        Some(ServedEndpoint { url, token }) => vec![
            format!("Echolot MCP server for {name} at {url} (policy {policy})"),
            format!("Clients send the header  Authorization: Bearer {token}"),
        ],
    };
    lines.push(mode(is_daemon).to_owned());
    for text in warnings {
        lines.push(warning(text));
    }
    lines.join("\n")
}

/// Says which kind of host serves the agent, and what that means for approvals.
pub fn mode(is_daemon: bool) -> &'static str {
    if is_daemon {
        "Handed through to the daemon. Answer this agent's questions with `echolot approvals`."
    } else {
        "Running headless: nobody can be asked, so whatever needs approval is refused."
    }
}
