//! The tool `await_approval`, which collects the result of a call that has answered "pending".

use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calls::{ToolContext, wait_for_parked_call};
use crate::exit::ToolReply;

pub(crate) const DESCRIPTION: &str = "Keeps waiting for a call that answered {\"pending\": ID}, and returns its \
    result. It never repeats the action.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The pending id.
    id: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<ToolReply> {
    let parked = context.pending_calls.find(arguments.id.trim())?;
    wait_for_parked_call(context, parked).await
}
