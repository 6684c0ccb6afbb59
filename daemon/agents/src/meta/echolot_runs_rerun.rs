use echolot_engine::flows::FlowOrder;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calls::Context;
use crate::exit::Reply;
use crate::flows;

pub(crate) const DESCRIPTION: &str = "Runs a flow again from a block, reusing the results before it.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The run.
    #[serde(rename = "runId", alias = "run_id", alias = "id")]
    run: String,
    /// Default: where it stopped.
    from: Option<String>,
}

pub(crate) async fn run(context: &Context, arguments: Arguments) -> Result<Reply> {
    flows::run(context, FlowOrder::Again { run: arguments.run, from: arguments.from.into_iter().collect() }, true).await
}
