//! A flow's run as a tool call, for every tool that runs one.

use echolot_ops as ops;
use echolot_ops::flows::FlowOrder;
use echolot_proto::Result;
use echolot_proto::flow::{BlockRun, FlowEvent, RunReport, Status};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::budget;
use crate::calls::{FlowRunState, OpenFlowQuestion, ToolContext};
use crate::exit::ToolReply;

/// Whether the end of each block goes to the client as a progress notification.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum BlockProgress {
    Reported,
    Silent,
}

/// Runs a flow to its end. Meanwhile the context has the run's id and its open question, for those who wait.
pub(super) async fn run_flow(context: &ToolContext, order: FlowOrder, progress: BlockProgress) -> Result<ToolReply> {
    let (event_sender, mut events) = mpsc::unbounded_channel();
    let running = Box::pin(ops::flows::run_flow(&context.ops, order, event_sender));
    let following = async {
        while let Some(event) = events.recv().await {
            handle_event(context, event, progress);
        }
    };
    let (report, ()) = tokio::join!(running, following);
    set_question(context, None);
    report.map(|report| describe_run(report, context.budget().result))
}

fn handle_event(context: &ToolContext, event: FlowEvent, progress: BlockProgress) {
    match event {
        FlowEvent::Started(summary) => {
            context.flow_run.send_replace(Some(FlowRunState { id: summary.id, question: None }));
        }
        FlowEvent::Question { id, question } => set_question(context, Some(OpenFlowQuestion { id, content: question })),
        FlowEvent::Block(block) => {
            withdraw_question_of(context, &block);
            if progress == BlockProgress::Reported {
                context.report_progress(progress_message(&block));
            }
        }
        FlowEvent::Display { .. } => {}
    }
}

fn set_question(context: &ToolContext, question: Option<OpenFlowQuestion>) {
    context.flow_run.send_modify(|run| {
        if let Some(run) = run {
            run.question = question;
        }
    });
}

/// A block that was waiting for something else too can end without its answer, and that withdraws its question.
fn withdraw_question_of(context: &ToolContext, block: &BlockRun) {
    context.flow_run.send_if_modified(|run| {
        let Some(run) = run else { return false };
        let withdrawn = run.question.take_if(|question| question.content.block == block.key());
        withdrawn.is_some()
    });
}

fn progress_message(block: &BlockRun) -> String {
    let error_message = block.error.as_ref().map(|error| &error.message);
    match error_message.or(block.note.as_ref()) {
        Some(note) => format!("{} {}: {note}", block.key(), block.status),
        None => format!("{} {}", block.key(), block.status),
    }
}

/// The reply for a run that has ended. It counts as an error unless the run was completed.
fn describe_run(report: RunReport, room: usize) -> ToolReply {
    let RunReport { summary, output, shown, warnings } = report;
    let mut value = json!({"runId": summary.id, "status": summary.status, "output": output});
    let optional_members = [
        ("block", json!(summary.block)),
        ("error", json!(summary.error)),
        ("unfinished_changes", json!(summary.unfinished_changes)),
        ("shown", shown.into()),
        ("warnings", warnings.into()),
    ];
    for (name, member) in optional_members {
        if !is_empty(&member) {
            value[name] = member;
        }
    }
    if budget::json_length(&value) > room {
        value["cut"] = "Read the output with query_response, and the runId as its handle.".into();
    }
    ToolReply { value, is_error: summary.status != Status::Completed, is_content: false }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}
