//! The tool `answer_flow`, which answers a paused flow's question, and waits for the run to go on.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::flow::FlowAnswer;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calls::{ParkedCall, RunningCall, ToolContext, wait_for_parked_call};
use crate::exit::ToolReply;
use crate::tools::arguments::Object;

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

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<ToolReply> {
    let parked = context.pending_calls.find(arguments.run.trim())?;
    if let ParkedCall::Running(call) = &parked {
        let answer = if arguments.cancel == Some(true) {
            FlowAnswer::No
        } else {
            FlowAnswer::Yes(arguments.answers.unwrap_or_default().0)
        };
        answer_open_question(context, call, answer)?;
    }
    wait_for_parked_call(context, parked).await
}

/// Answers the question at which the flow of `call` is paused. If it is not paused, this does nothing.
fn answer_open_question(context: &ToolContext, call: &RunningCall, answer: FlowAnswer) -> Result<()> {
    let question = call.flow_run.borrow().as_ref().and_then(|run| run.question.clone());
    let Some(question) = question else { return Ok(()) };
    ops::flows::answer_flow(&context.ops, &question.id, answer)?;
    call.flow_run.send_modify(|run| {
        if let Some(run) = run {
            // The run's next question may be there already, and has to stay.
            run.question.take_if(|open| open.id == question.id);
        }
    });
    Ok(())
}
