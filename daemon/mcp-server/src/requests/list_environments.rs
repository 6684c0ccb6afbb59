use echolot_engine::Parsed;
use echolot_engine::model::Environment;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::without_empty;
use crate::calls::Context;

pub(crate) const DESCRIPTION: &str = "Lists the environments and the variables that templates can use. A secret \
    shows only whether it is set.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {}

pub(crate) async fn run(context: &Context, _: Arguments) -> Result<Value> {
    let (shared, environments) = context.call.environments().await?;
    let describe = |(parsed, variables): (Parsed<Environment>, Value)| {
        let Environment { slug, name, protected, .. } = &parsed.value;
        let problem = parsed.usable().err().map(|error| error.to_string());
        without_empty(
            json!({"slug": slug, "name": name, "protected": protected, "variables": variables, "problem": problem}),
        )
    };
    Ok(json!({
        "default": context.call.agent.options.environment,
        "workspace_variables": shared,
        "environments": environments.into_iter().map(describe).collect::<Vec<_>>(),
    }))
}
