use echolot_ops as ops;
use echolot_proto::Result;
use echolot_workspace::Parsed;
use echolot_workspace::model::Environment;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::without_empty;
use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Lists the environments and the variables that templates can use. A secret \
    shows only whether it is set.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {}

pub(crate) async fn run(context: &ToolContext, _: Arguments) -> Result<Value> {
    let (shared, environments) = ops::environments::list_environments(&context.call).await?;
    let describe = |(parsed, variables): (Parsed<Environment>, Value)| {
        let Environment { slug, name, protected, .. } = &parsed.value;
        let problem = parsed.usable().err().map(|error| error.to_string());
        without_empty(
            json!({"slug": slug, "name": name, "protected": protected, "variables": variables, "problem": problem}),
        )
    };
    Ok(json!({
        "default": context.call.environment(),
        "workspace_variables": shared,
        "environments": environments.into_iter().map(describe).collect::<Vec<_>>(),
    }))
}
