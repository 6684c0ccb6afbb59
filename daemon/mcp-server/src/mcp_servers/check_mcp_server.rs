use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::inspect::check::Status;
use echolot_proto::text::shorten;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::requests::without_empty;

pub(crate) const DESCRIPTION: &str = "Connects to a saved MCP server and names its tools, resources and prompts, or \
    the step that failed and its fix. No tool is called.";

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
        ops::servers::check_saved_server(&context.call, &arguments.name, arguments.environment.as_deref()).await?;
    let redactor = context.call.redactor();
    let tool = |tool: &Value| {
        let description = tool["description"].as_str().map(|text| shorten(&redactor.text(text), MAX_DESCRIPTION));
        without_empty(json!({"name": tool["name"], "description": description}))
    };
    let each = |list: &[Value], key: &str| list.iter().map(|item| item[key].clone()).collect::<Vec<_>>();
    Ok(without_empty(json!({
        "ok": report.ok,
        "server": report.server,
        "protocol": report.protocol,
        "failed": report.steps.iter().filter(|step| step.status == Status::Failed).collect::<Vec<_>>(),
        "warnings": report.warnings,
        "tools": report.tools.iter().map(tool).collect::<Vec<_>>(),
        "resources": each(&report.resources, "uri"),
        "prompts": each(&report.prompts, "name"),
    })))
}
