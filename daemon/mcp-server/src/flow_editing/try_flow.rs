use echolot_ops::flows::FlowOrder;
use echolot_ops::flows::FlowReference;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::Object;
use crate::calls::ToolContext;
use crate::exit::Reply;
use crate::flows;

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

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Reply> {
    let (flow, inputs) = (FlowReference::Named(arguments.path), arguments.input.unwrap_or_default().0);
    flows::run(context, FlowOrder::Anew { flow, inputs, is_trial: true }, true).await
}
