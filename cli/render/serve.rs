use echolot_proto::policy::Policy;
use echolot_proto::text::visible_line;

use crate::output::{CAUTION, paint};

/// `http` is the URL and the token.
pub fn banner(
    workspace: &str,
    policy: Policy,
    is_daemon: bool,
    http: Option<(String, &str)>,
    warnings: &[String],
) -> String {
    let name = visible_line(workspace);
    let mut lines = vec![match http {
        None => format!("Echolot MCP server for {name} on stdio (policy {policy})"),
        Some((url, token)) => {
            format!(
                "Echolot MCP server for {name} at {url} (policy {policy})\nClients send the header  Authorization: Bearer {token}"
            )
        }
    }];
    lines.push(mode(is_daemon).to_owned());
    lines.extend(warnings.iter().map(|text| format!("{} {}", paint(CAUTION, "warning:"), visible_line(text))));
    lines.join("\n")
}

pub fn mode(is_daemon: bool) -> &'static str {
    if is_daemon {
        "Handed through to the daemon. Answer this agent's questions with `echolot approvals`."
    } else {
        "Running headless: nobody can be asked, so whatever needs approval is refused."
    }
}
