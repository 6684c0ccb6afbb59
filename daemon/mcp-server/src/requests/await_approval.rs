use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::attendance::Attendance;
use crate::calls::Context;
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

pub(crate) async fn run(context: &Context, arguments: Arguments) -> Result<Reply> {
    match context.calls.pending.find(arguments.id.trim())? {
        Parked::Running(running) => Attendance::new(running, context.call.cancel.cancelled()).pass_on(context).await,
        Parked::Ended(reply) => reply.ok_or_else(lost),
    }
}
