use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::attendance::Attendance;
use crate::calls::ToolContext;
use crate::exit::Reply;
use crate::pending::{Parked, lost};

pub(crate) const DESCRIPTION: &str = "Keeps waiting for a call that answered {\"pending\": ID}, and returns its \
    result. It never repeats the action.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The pending id.
    id: String,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Reply> {
    match context.calls.pending.find(arguments.id.trim())? {
        Parked::Running(running) => {
            Attendance::new(context.agent()?, running, context.call.cancellation().cancelled()).pass_on(context).await
        }
        Parked::Ended(reply) => reply.ok_or_else(lost),
    }
}
