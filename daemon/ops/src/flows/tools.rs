//! What an agent's tools do with flows. Each block of a run passes the gate by itself.

use echolot_common::blocking;
use echolot_proto::flow::{CheckedFlow, FlowAnswer, FlowEvent, FlowSummary, Journal, RunReport};
use echolot_proto::{Code, Error, Result};
use echolot_redact::{HandedBack, Placeholders};
use serde_json::{Map, Value};
use tokio::sync::mpsc::UnboundedSender;

use super::check::CheckedLibrary;
use super::driver::FlowAudience;
use super::files::{FlowReference, read_in_workspace, summarise_flows};
use super::start::{FlowStart, check_and_run, flow_of_journal};
use crate::context::Context;
use crate::refusals::refuse_dead_mask;

/// The run that a tool's call asks for.
pub enum FlowOrder {
    /// A new run. A trial always asks a person first.
    Anew { flow: FlowReference, inputs: Map<String, Value>, is_trial: bool },
    /// A rerun. With no block in `from`, it goes on where `run` stopped.
    Again { run: String, from: Vec<String> },
}

/// Lists the flows of the session's workspace.
pub async fn flow_summaries(context: &Context) -> Result<Vec<FlowSummary>> {
    let scope = context.read("the list of flows").await?;
    Ok(blocking(|| summarise_flows(&scope.workspace)))
}

/// Checks a flow without running it.
pub async fn validate_flow(context: &Context, reference: &FlowReference) -> Result<CheckedFlow> {
    let scope = context.read("a flow").await?;
    blocking(|| {
        let flow = reference.read(&scope.workspace)?;
        Ok(CheckedLibrary::of(flow, context, &scope).report())
    })
}

/// Returns the journal of one run.
pub async fn journal(context: &Context, run: &str) -> Result<Journal> {
    let scope = context.read("a run's journal").await?;
    blocking(|| context.engine.journals(&scope.workspace.root).read(run))
}

/// Runs a flow for an agent, or reruns one, in the environment of its connection.
pub async fn run_flow(context: &Context, order: FlowOrder, events: UnboundedSender<FlowEvent>) -> Result<RunReport> {
    let scope = context.sending_scope(None, &[])?;
    let (flow, start) = match order {
        FlowOrder::Anew { flow, inputs, is_trial } => {
            refuse_masked(&inputs, scope.placeholders.as_ref())?;
            let flow = blocking(|| flow.read(&scope.workspace))?;
            (flow, FlowStart::Anew { inputs, is_trial })
        }
        FlowOrder::Again { run, from } => {
            let journal = Box::new(journal(context, &run).await?);
            if journal.summary.environment.as_deref() != scope.slug() {
                let message = "Refused: that run was in another environment than this connection is.";
                return Err(Error::new(Code::Refused, message).hint("Start a new run."));
            }
            let flow = blocking(|| flow_of_journal(&journal, |file| read_in_workspace(&scope.workspace, file)))?;
            (flow, FlowStart::Again { journal, from })
        }
    };
    check_and_run(context, scope, flow, start, FlowAudience { events, can_answer: true }).await
}

/// Answers a run's question. One that the run has withdrawn meanwhile needs no answer, so that is no error.
pub fn answer_flow(context: &Context, question: &str, answer: FlowAnswer) -> Result<()> {
    if let FlowAnswer::Yes(fields) = &answer {
        refuse_masked(fields, context.session.as_ref().map(|session| &session.memory.placeholders))?;
    }
    context.engine.flow_questions.settle(question, answer);
    Ok(())
}

/// Refuses each mask in an agent's values that is not one of its own `placeholders`.
fn refuse_masked(values: &Map<String, Value>, placeholders: Option<&Placeholders>) -> Result<()> {
    let text = Value::from(values.clone()).to_string();
    refuse_dead_mask([text.as_str()])?;
    HandedBack::default().add_from(&text, &placeholders.cloned().unwrap_or_default())
}
