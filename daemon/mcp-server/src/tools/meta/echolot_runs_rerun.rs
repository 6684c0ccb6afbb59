//! The tool `echolot_runs_rerun`, which runs a flow again from some of its blocks.

use echolot_ops::flows::FlowOrder;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calls::ToolContext;
use crate::exit::ToolReply;
use crate::tools::flow_call::{BlockProgress, run_flow};

pub(crate) const DESCRIPTION: &str = "Runs a flow again from a block, reusing the results before it.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The run.
    #[serde(rename = "runId", alias = "run_id", alias = "id")]
    run: String,
    /// Default: where it stopped. A change goes out again only if its block is listed.
    from: Option<Blocks>,
}

// A list of blocks, or one block alone.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a list of blocks")]
#[schemars(with = "Vec<String>")]
enum Blocks {
    One(String),
    Several(Vec<String>),
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<ToolReply> {
    let from = match arguments.from {
        Some(Blocks::One(block)) => vec![block],
        Some(Blocks::Several(blocks)) => blocks,
        None => Vec::new(),
    };
    run_flow(context, FlowOrder::Again { run: arguments.run, from }, BlockProgress::Reported).await
}
