//! The tool `list_flows`, which lists the saved flows.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Lists the saved flows, with their inputs. echolot_run runs any of them.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {}

pub(crate) async fn run(context: &ToolContext, _: Arguments) -> Result<Value> {
    let flows = ops::flows::flow_summaries(&context.ops).await?;
    Ok(json!({"flows": flows}))
}
