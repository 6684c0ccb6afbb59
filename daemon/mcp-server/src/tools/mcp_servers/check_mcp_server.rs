//! The tool `check_mcp_server`, which connects to a saved MCP server and says what it offers.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::inspect::check::Status;
use echolot_redact::Redactor;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::output::{excerpt, without_empty};

pub(crate) const DESCRIPTION: &str = "Connects to a saved MCP server and names its tools, resources and prompts, or \
    the step that failed and its fix. No tool is called.";

/// The most characters that are shown of a tool's description.
const MAX_DESCRIPTION: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The server's slug or name.
    name: String,
    /// An environment other than the default.
    environment: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let report =
        ops::servers::check_saved_server(&context.ops, &arguments.name, arguments.environment.as_deref()).await?;
    let redactor = context.ops.redactor();
    let failed_steps: Vec<_> = report.steps.iter().filter(|step| step.status == Status::Failed).collect();
    let tools: Vec<_> = report.tools.iter().map(|tool| describe_tool(tool, &redactor)).collect();
    let resource_uris: Vec<_> = report.resources.iter().map(|resource| &resource["uri"]).collect();
    let prompt_names: Vec<_> = report.prompts.iter().map(|prompt| &prompt["name"]).collect();
    Ok(without_empty(json!({
        "ok": report.ok,
        "server": report.server,
        "protocol": report.protocol,
        "failed": failed_steps,
        "warnings": report.warnings,
        "tools": tools,
        "resources": resource_uris,
        "prompts": prompt_names,
    })))
}

fn describe_tool(tool: &Value, redactor: &Redactor) -> Value {
    let description = tool["description"].as_str().map(|text| excerpt(text, MAX_DESCRIPTION, redactor));
    without_empty(json!({"name": tool["name"], "description": description}))
}
