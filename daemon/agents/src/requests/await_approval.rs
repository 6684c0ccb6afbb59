use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calls::Context;
use crate::exit::Reply;
use crate::pending::{Parked, lost};

pub(crate) const DESCRIPTION: &str = "Keeps waiting for a call that answered {\"pending\": ID} because a person has \
    not decided yet. Returns that call's own result, or the pending id again. It never repeats the action.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The pending id.
    id: String,
}

pub(crate) async fn run(context: &Context, arguments: Arguments) -> Result<Reply> {
    let pass_on = |message| {
        context.progress.send_replace(message);
        async {}
    };
    match context.calls.pending.find(arguments.id.trim())? {
        Parked::Running(running) => running.attend(context.call.cancel.cancelled(), pass_on).await,
        Parked::Ended(reply) => reply.ok_or_else(lost),
    }
}
