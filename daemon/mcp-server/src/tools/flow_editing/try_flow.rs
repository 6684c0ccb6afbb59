//! The tool `try_flow`, which runs a saved flow after a person has seen its plan.

use echolot_ops::flows::{FlowOrder, FlowReference};
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calls::ToolContext;
use crate::exit::ToolReply;
use crate::tools::arguments::Object;
use crate::tools::flow_call::{BlockProgress, run_flow};

pub(crate) const DESCRIPTION: &str =
    "Runs a saved flow to test it, after a person has seen what it will do. It always asks.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The flow's slug or file.
    #[serde(alias = "name", alias = "flow")]
    path: String,
    /// The flow's inputs.
    #[serde(alias = "inputs")]
    input: Option<Object>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<ToolReply> {
    let flow = FlowReference::Named(arguments.path);
    let inputs = arguments.input.unwrap_or_default().0;
    run_flow(context, FlowOrder::Anew { flow, inputs, is_trial: true }, BlockProgress::Reported).await
}
