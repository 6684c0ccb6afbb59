//! The toolset `flows`, and what every tool that runs a flow shares.

pub(crate) mod answer_flow;
pub(crate) mod list_flows;

use echolot_ops as ops;
use echolot_ops::flows::FlowOrder;
use echolot_proto::Result;
use echolot_proto::flow::{BlockRun, CheckedFlow, FlowEvent, FlowQuestion, RunReport, Status};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::calls::{FlowRun, ToolContext};
use crate::exit::Reply;

/// With `reports_blocks`, each block's end is a progress notification.
pub(crate) async fn run(context: &ToolContext, order: FlowOrder, reports_blocks: bool) -> Result<Reply> {
    let (events, mut queue) = mpsc::unbounded_channel();
    let hearing = async {
        while let Some(event) = queue.recv().await {
            hear(context, event, reports_blocks);
        }
    };
    let report = tokio::join!(Box::pin(ops::flows::run_flow(&context.call, order, events)), hearing).0;
    context.run.send_modify(|run| run.iter_mut().for_each(|run| run.question = None));
    report.map(reply)
}

fn hear(context: &ToolContext, event: FlowEvent, reports_blocks: bool) {
    match event {
        FlowEvent::Started(summary) => drop(context.run.send_replace(Some(FlowRun { id: summary.id, question: None }))),
        FlowEvent::Question { id, question } => {
            context
                .run
                .send_modify(|run| run.iter_mut().for_each(|run| run.question = Some((id.clone(), question.clone()))));
        }
        FlowEvent::Block(block) => {
            // A block that was waiting for something else too has withdrawn its question.
            let withdraw = |run: &mut FlowRun| run.question.take_if(|(_, it)| it.block == block.key()).is_some();
            context.run.send_if_modified(|run| run.as_mut().is_some_and(withdraw));
            if reports_blocks {
                context.report(progress(&block));
            }
        }
        FlowEvent::Display { .. } => {}
    }
}

fn progress(block: &BlockRun) -> String {
    let note = block.error.as_ref().map(|error| &error.message).or(block.note.as_ref());
    format!("{} {}{}", block.key(), block.status, note.map(|note| format!(": {note}")).unwrap_or_default())
}

fn reply(RunReport { summary, output, shown, warnings }: RunReport) -> Reply {
    let mut value = json!({"runId": summary.id, "status": summary.status, "output": output});
    let extras = [
        ("block", json!(summary.block)),
        ("error", json!(summary.error)),
        ("unfinished_changes", json!(summary.unfinished_changes)),
        ("shown", shown.into()),
        ("warnings", warnings.into()),
    ];
    for (key, extra) in extras.into_iter().filter(|(_, extra)| ![json!(null), json!({}), json!([])].contains(extra)) {
        value[key] = extra;
    }
    if crate::budget::length(&value) > crate::budget::MAX_RESULT {
        value["cut"] = "Read the output with query_response, and the runId as its handle.".into();
    }
    Reply { is_error: summary.status != Status::Completed, ..value.into() }
}

pub(crate) fn paused(run: &str, question: &FlowQuestion) -> Value {
    let hint = "Ask the user unless you know the answer, then call answer_flow with this runId.";
    json!({"runId": run, "status": "paused", "question": question, "hint": hint})
}

pub(crate) fn verdict(checked: &CheckedFlow) -> Value {
    json!({"ok": checked.ok, "file": checked.file, "diagnostics": checked.diagnostics})
}
