//! The `flow` commands.

use echolot_common::blocking;
use echolot_flow::Flow;
use echolot_proto::flow::{
    CheckedFlow, FlowAnswer, FlowEvent, FlowSummary, Journal, ListFlows, ListRuns, RunFlow, RunReport, RunSummary,
    ShowRun, Start, ValidateFlow,
};
use echolot_proto::workspace::Location;
use echolot_proto::{Code, Error, Result};
use echolot_request::Scope;
use echolot_workspace::{FlowFile, Root, Workspace, flow_file};
use tokio::sync::mpsc::UnboundedSender;

use super::check::CheckedLibrary;
use super::driver::FlowAudience;
use super::files::{read_for_person, summarise_flows};
use super::start::{FlowStart, check_and_run, flow_of_journal};
use crate::context::Context;
use crate::moves::load_workspace;
use crate::workspace_files::enclosing_workspace;

/// The `flow list` command.
pub fn list_flows(context: &Context, params: &ListFlows) -> Result<Vec<FlowSummary>> {
    let workspace = context.load(&params.workspace)?;
    Ok(summarise_flows(&workspace))
}

/// The `flow validate` command.
pub fn validate_command(context: &Context, params: &ValidateFlow) -> Result<CheckedFlow> {
    let workspace = workspace_of_flow(context, &params.workspace, &params.flow)?;
    let scope = context.scope(workspace, None, &[])?;
    // Making a redactor makes the workspace's secrets known, so that the diagnostics are masked.
    scope.redactor(&[])?;
    let flow = read_for_person(&scope, &params.flow)?;
    Ok(CheckedLibrary::of(flow, context, &scope).report())
}

/// Runs a flow for a command, or reruns one.
pub async fn run_command(context: &Context, params: RunFlow, events: UnboundedSender<FlowEvent>) -> Result<RunReport> {
    let (mut scope, flow, start) =
        blocking(|| find_flow(context, &params.workspace, params.environment, params.start))?;
    if params.trust {
        context.waive_reviews(&mut scope)?;
    }
    check_and_run(context, scope, flow, start, FlowAudience { events, can_answer: params.can_answer }).await
}

/// Answers the question of a run that a person has started.
pub fn answer_command(context: &Context, id: &str, answer: FlowAnswer) -> Result<()> {
    if !context.engine.flow_questions.settle(id, answer) {
        return Err(Error::new(Code::NotFound, "The run no longer waits for this answer."));
    }
    Ok(())
}

/// Lists the runs that have a journal, of all flows or of one.
pub fn list_runs(context: &Context, params: &ListRuns) -> Result<Vec<RunSummary>> {
    let workspace = context.load(&params.workspace)?;
    context.engine.home().require_readable()?;
    let mut runs = context.engine.journals(&workspace.root).list();
    if let Some(name) = &params.flow {
        // A flow that is gone still has its runs.
        let has_runs = runs.iter().any(|run| run.flow == *name);
        let slug = if has_runs { name.clone() } else { flow_file(&workspace, name)?.slug };
        runs.retain(|run| run.flow == slug);
    }
    Ok(runs)
}

/// Returns the journal of one run.
pub fn show_run(context: &Context, params: &ShowRun) -> Result<Journal> {
    let workspace = context.load(&params.workspace)?;
    context.engine.home().require_readable()?;
    context.engine.journals(&workspace.root).read(&params.run)
}

/// Reads the flow that a command starts. A rerun stays in its run's environment, unless the command names one.
fn find_flow(
    context: &Context,
    location: &Location,
    environment: Option<String>,
    start: Start,
) -> Result<(Scope, Flow, FlowStart)> {
    match start {
        Start::Anew { flow, inputs } => {
            context.refuse_typed_mask(inputs.iter().map(|input| input.value.as_str()))?;
            let workspace = workspace_of_flow(context, location, &flow)?;
            let scope = context.scope(workspace, environment.as_deref(), &[])?;
            let flow = read_for_person(&scope, &flow)?;
            let inputs = inputs.into_iter().map(|input| (input.name, input.value.into())).collect();
            Ok((scope, flow, FlowStart::Anew { inputs, is_trial: false }))
        }
        Start::Again { run, from } => {
            let workspace = context.load(location)?;
            context.engine.home().require_readable()?;
            let journal = Box::new(context.engine.journals(&workspace.root).read(&run)?);
            let environment = environment.or(journal.summary.environment.clone());
            let scope = context.scope(workspace, environment.as_deref(), &[])?;
            let folder = scope.workspace.root.path();
            let flow = flow_of_journal(&journal, |file| read_for_person(&scope, &folder.join(file).to_string_lossy()))?;
            Ok((scope, flow, FlowStart::Again { journal, from }))
        }
    }
}

/// Loads the workspace of a flow. A file, as the shell completes it, says itself which workspace it is in.
pub fn workspace_of_flow(context: &Context, location: &Location, flow: &str) -> Result<Workspace> {
    let file = context.caller.resolve(flow);
    if location.is_none()
        && FlowFile::named(flow).is_some()
        && file.is_file()
        && let Some(folder) = enclosing_workspace(&file)
    {
        return load_workspace(&context.engine, Root::at(folder)?);
    }
    context.load(location)
}
