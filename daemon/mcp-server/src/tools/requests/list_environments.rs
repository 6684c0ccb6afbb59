//! The tool `list_environments`, which lists the environments and their variables.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_workspace::Parsed;
use echolot_workspace::model::Environment;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::output::without_empty;

pub(crate) const DESCRIPTION: &str = "Lists the environments and their variables, without secrets.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {}

pub(crate) async fn run(context: &ToolContext, _: Arguments) -> Result<Value> {
    let (workspace_variables, environments) = ops::environments::list_environments(&context.ops).await?;
    let environments: Vec<_> =
        environments.iter().map(|(parsed, variables)| describe_environment(parsed, variables)).collect();
    Ok(json!({
        "default": context.ops.environment(),
        "workspace_variables": workspace_variables,
        "environments": environments,
    }))
}

fn describe_environment(parsed: &Parsed<Environment>, variables: &Value) -> Value {
    let Environment { slug, name, protected, .. } = &parsed.value;
    let problem = parsed.usable().err().map(|error| error.to_string());
    without_empty(
        json!({"slug": slug, "name": name, "protected": protected, "variables": variables, "problem": problem}),
    )
}
