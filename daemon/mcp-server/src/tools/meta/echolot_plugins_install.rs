//! The tool `echolot_plugins_install`, which adds an MCP server as a plugin.

use echolot_ops as ops;
use echolot_proto::inspect::servers::Launch;
use echolot_proto::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::arguments::Text;

pub(crate) const DESCRIPTION: &str = "Adds an MCP server's tools to these, once a person approves.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// Prefix for its tools.
    name: String,
    /// Its address.
    url: Option<String>,
    /// Or its program.
    command: Option<String>,
    /// For the command.
    #[serde(alias = "args")]
    arguments: Option<Vec<Text>>,
    /// Must be true.
    confirm: Option<bool>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let words = arguments.arguments.unwrap_or_default().into_iter().map(|word| word.0).collect();
    let launch = match (arguments.url, arguments.command) {
        (Some(url), None) => Launch::Http { url, headers: Vec::new() },
        (None, Some(command)) => Launch::Stdio { command, arguments: words, directory: None, environment: Vec::new() },
        _ => return Err(Error::usage("Give either `url` or `command`.")),
    };
    if arguments.confirm != Some(true) {
        return Err(Error::new(Code::Unconfirmed, "Nothing was installed, since `confirm` is not true.")
            .hint("Tell the user what you want to install, then call again with confirm: true."));
    }
    let installing = ops::plugins::install_plugin(&context.ops, context.agent()?, &arguments.name, launch);
    let installed = Box::pin(installing).await?;
    Ok(json!({"installed": installed}))
}
