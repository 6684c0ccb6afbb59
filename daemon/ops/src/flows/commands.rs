//! The `flow` commands.

use echolot_common::blocking;
use echolot_proto::flow::{
    CheckedFlow, FlowAnswer, FlowEvent, FlowSummary, Journal, ListFlows, ListRuns, RunFlow, RunReport, RunSummary,
    ShowRun, Start, ValidateFlow,
};
use echolot_proto::policy::Toolset;
use echolot_proto::workspace::Location;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::{FlowFile, MANIFEST, Root, Workspace};
use tokio::sync::mpsc::UnboundedSender;

use super::check::CheckedLibrary;
use super::driver::Driver;
use super::files;
use super::files::read_for_person;
use super::start::{Beginning, flow_of, run_driver};
use crate::context::Context;
use crate::moves::load_workspace;

pub fn list_flows(context: &Context, order: &ListFlows) -> Result<Vec<FlowSummary>> {
    Ok(files::list(&context.load(&order.workspace)?))
}

pub fn validate_command(context: &Context, order: &ValidateFlow) -> Result<CheckedFlow> {
    let scope = context.scope(workspace_of_flow(context, &order.workspace, &order.flow)?, None, &[])?;
    scope.redactor(&[])?;
    Ok(CheckedLibrary::of(read_for_person(&scope, &order.flow)?, context, &scope, Toolset::ALL).report())
}

pub async fn run_command(context: &Context, order: RunFlow, events: UnboundedSender<FlowEvent>) -> Result<RunReport> {
    let (mut scope, flow, beginning) = blocking(|| match order.start {
        Start::Anew { flow, inputs } => {
            let scope = context.scope(
                workspace_of_flow(context, &order.workspace, &flow)?,
                order.environment.as_deref(),
                &[],
            )?;
            let inputs = inputs.into_iter().map(|input| (input.name, input.value.into())).collect();
            read_for_person(&scope, &flow).map(|flow| (scope, flow, Beginning::Anew { inputs, is_trial: false }))
        }
        Start::Again { run, from } => {
            let workspace = context.load(&order.workspace)?;
            let (root, journal) = (workspace.root.clone(), Box::new(context.engine.runs(&workspace.root).read(&run)?));
            let environment = order.environment.or(journal.summary.environment.clone());
            let scope = context.scope(workspace, environment.as_deref(), &[])?;
            let flow = flow_of(&journal, |file| read_for_person(&scope, &root.path().join(file).to_string_lossy()))?;
            Ok((scope, flow, Beginning::Again { journal, from }))
        }
    })?;
    if order.trust {
        context.waive_reviews(&mut scope)?;
    }
    let checked = blocking(|| CheckedLibrary::of(flow, context, &scope, Toolset::ALL).usable())?;
    run_driver(&Driver::new(context, order.can_answer, scope, checked, events), beginning).await
}

pub fn list_runs(context: &Context, order: &ListRuns) -> Result<Vec<RunSummary>> {
    let workspace = context.load(&order.workspace)?;
    let mut runs = context.engine.runs(&workspace.root).list();
    // A flow that is gone still has its runs.
    if let Some(name) = &order.flow {
        let slug =
            if runs.iter().any(|run| run.flow == *name) { name.clone() } else { workspace.flow_file(name)?.slug };
        runs.retain(|run| run.flow == slug);
    }
    Ok(runs)
}

pub fn show_run(context: &Context, order: &ShowRun) -> Result<Journal> {
    context.engine.runs(&context.load(&order.workspace)?.root).read(&order.run)
}

/// A file, as the shell completes it, says itself which workspace it is in.
fn workspace_of_flow(context: &Context, location: &Location, flow: &str) -> Result<Workspace> {
    let file = context.caller.resolve(flow);
    let folder = file.ancestors().find(|folder| folder.join(MANIFEST).is_file());
    match folder.filter(|_| location.is_none() && FlowFile::named(flow).is_some() && file.is_file()) {
        Some(folder) => load_workspace(&context.engine, Root::at(folder)?),
        None => context.load(location),
    }
}

/// Answers the question of a run that a person has started.
pub fn answer_command(context: &Context, id: &str, answer: FlowAnswer) -> Result<()> {
    if !context.engine.flow_questions.settle(id, answer) {
        return Err(Error::new(Code::NotFound, "The run no longer waits for this answer."));
    }
    Ok(())
}
