//! What an agent's tools do with flows. Each block of a run passes the gate by itself.

use echolot_common::blocking;
use echolot_proto::flow::{CheckedFlow, FlowAnswer, FlowEvent, FlowSummary, Journal, RunReport};
use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value};
use tokio::sync::mpsc::UnboundedSender;

use super::check::CheckedLibrary;
use super::driver::Driver;
use super::files;
use super::files::FlowReference;
use super::start::{Beginning, flow_of, run_driver};
use crate::context::Context;
use crate::refusals::refuse_mask;

pub enum FlowOrder {
    /// A trial always asks a person first.
    Anew { flow: FlowReference, inputs: Map<String, Value>, is_trial: bool },
    /// Without `from`, it goes on where `run` stopped.
    Again { run: String, from: Vec<String> },
}

pub async fn flow_summaries(context: &Context) -> Result<Vec<FlowSummary>> {
    let scope = context.read("the list of flows").await?;
    Ok(blocking(|| files::list(&scope.workspace)))
}

pub async fn validate_flow(context: &Context, wanted: &FlowReference) -> Result<CheckedFlow> {
    let (scope, session) = (context.read("a flow").await?, context.session()?);
    blocking(|| Ok(CheckedLibrary::of(wanted.read(&scope.workspace)?, context, &scope, &session.toolsets).report()))
}

pub async fn journal(context: &Context, run: &str) -> Result<Journal> {
    let scope = context.read("a run's journal").await?;
    blocking(|| context.engine.runs(&scope.workspace.root).read(run))
}

pub async fn run_flow(context: &Context, order: FlowOrder, events: UnboundedSender<FlowEvent>) -> Result<RunReport> {
    let (scope, session) = (context.sending_scope(None, &[])?, context.session()?);
    let (flow, beginning) = match order {
        FlowOrder::Anew { flow, inputs, is_trial } => {
            refuse_masked(&inputs)?;
            (blocking(|| flow.read(&scope.workspace))?, Beginning::Anew { inputs, is_trial })
        }
        FlowOrder::Again { run, from } => {
            let journal = Box::new(journal(context, &run).await?);
            if journal.summary.environment.as_deref() != scope.slug() {
                return Err(Error::new(
                    Code::Refused,
                    "Refused: that run was in another environment than this connection is.",
                )
                .hint("Start a new run."));
            }
            let flow =
                blocking(|| flow_of(&journal, |file| FlowReference::Named(file.to_owned()).read(&scope.workspace)))?;
            (flow, Beginning::Again { journal, from })
        }
    };
    let checked = blocking(|| CheckedLibrary::of(flow, context, &scope, &session.toolsets).usable())?;
    run_driver(&Driver::new(context, true, scope, checked, events), beginning).await
}

/// A question that the run has withdrawn meanwhile needs no answer.
pub fn answer_flow(context: &Context, question: &str, answer: FlowAnswer) -> Result<()> {
    if let FlowAnswer::Yes(fields) = &answer {
        refuse_masked(fields)?;
    }
    context.engine.flow_questions.settle(question, answer);
    Ok(())
}

fn refuse_masked(values: &Map<String, Value>) -> Result<()> {
    values.values().try_for_each(|value| refuse_mask([value.to_string().as_str()].into_iter()))
}
