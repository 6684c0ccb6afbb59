//! The tool `save_mcp_server`, which adds an MCP server or changes how it is reached.

use echolot_ops as ops;
use echolot_proto::inspect::servers::Launch;
use echolot_proto::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::arguments::{NameValue, pairs};
use crate::tools::output::without_empty;

pub(crate) const DESCRIPTION: &str = "Adds an MCP server, or replaces its address or command. Credentials must be \
    {{variables}}. A command runs only after a person has reviewed it.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The server's slug or name.
    name: String,
    /// The endpoint of an HTTP server. Give this or command.
    url: Option<String>,
    /// Headers, for url.
    headers: Option<Vec<NameValue>>,
    /// The program that starts a local server.
    command: Option<String>,
    /// The command's arguments.
    arguments: Option<Vec<String>>,
    /// The command's process variables.
    environment: Option<Vec<NameValue>>,
    /// Where the command starts. Default: the workspace's folder.
    directory: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Arguments { name, url, headers, command, arguments, environment, directory } = arguments;
    let headers = pairs(headers.unwrap_or_default());
    let environment = pairs(environment.unwrap_or_default());
    let arguments = arguments.unwrap_or_default();
    let launch = match (url, command) {
        (Some(url), None) if arguments.is_empty() && environment.is_empty() => Launch::Http { url, headers },
        (None, Some(command)) if headers.is_empty() => Launch::Stdio { command, arguments, directory, environment },
        _ => {
            return Err(Error::usage("Give either `url` or `command`.")
                .hint("`headers` go with the first, and `arguments` and `environment` with the second."));
        }
    };
    let (slug, needs_review) = ops::servers::save_server(&context.ops, &name, launch).await?;
    let hint = needs_review.then_some("Ask the person to review it with `echolot trust`.");
    Ok(without_empty(json!({"slug": slug, "needs_review": needs_review, "hint": hint})))
}
