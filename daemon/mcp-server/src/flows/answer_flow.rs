use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::flow::FlowAnswer;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::Object;
use crate::attendance::Attendance;
use crate::calls::ToolContext;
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

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Reply> {
    let running = match context.calls.pending.find(arguments.run.trim())? {
        Parked::Running(running) => running,
        Parked::Ended(reply) => return reply.ok_or_else(lost),
    };
    let question = running.context.run.borrow().as_ref().and_then(|run| run.question.clone());
    if let Some((id, _)) = question {
        let yes = FlowAnswer::Yes(arguments.answers.unwrap_or_default().0);
        ops::flows::answer_flow(&context.call, &id, if arguments.cancel == Some(true) { FlowAnswer::No } else { yes })?;
        // The next question may be there already.
        running
            .context
            .run
            .send_modify(|run| run.iter_mut().for_each(|run| drop(run.question.take_if(|(it, _)| *it == id))));
    }
    Attendance::new(context.agent()?, running, context.call.cancellation().cancelled()).pass_on(context).await
}
