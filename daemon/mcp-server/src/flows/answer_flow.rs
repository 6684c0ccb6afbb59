use echolot_proto::Result;
use echolot_proto::flow::FlowAnswer;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::Object;
use crate::attendance::Attendance;
use crate::calls::Context;
use crate::exit::Reply;
use crate::pending::{Parked, lost};

pub(crate) const DESCRIPTION: &str = "Answers the question of a paused run, which then goes on.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The paused run.
    #[serde(rename = "runId", alias = "run_id", alias = "id")]
    run: String,
    /// A value for each field.
    #[serde(alias = "answer", alias = "values", alias = "fields")]
    answers: Option<Object>,
    /// Declines instead.
    cancel: Option<bool>,
}

pub(crate) async fn run(context: &Context, arguments: Arguments) -> Result<Reply> {
    let running = match context.calls.pending.find(arguments.run.trim())? {
        Parked::Running(running) => running,
        Parked::Ended(reply) => return reply.ok_or_else(lost),
    };
    let question = running.context.run.borrow().as_ref().and_then(|run| run.question.clone());
    if let Some((id, _)) = question {
        let yes = FlowAnswer::Yes(arguments.answers.unwrap_or_default().0);
        context.call.answer_flow(&id, if arguments.cancel == Some(true) { FlowAnswer::No } else { yes })?;
        // The next question may be there already.
        running
            .context
            .run
            .send_modify(|run| run.iter_mut().for_each(|run| drop(run.question.take_if(|(it, _)| *it == id))));
    }
    Attendance::new(running, context.call.cancel.cancelled()).pass_on(context).await
}
