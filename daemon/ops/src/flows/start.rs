//! From a flow and what was given for it to the report of its run. Commands and tools both come through here.

use echolot_common::{blocking, now, short_id};
use echolot_flow::inputs::InputTyping;
use echolot_flow::{Effects, Flow, FlowRunSetup, JournalStore, ReplayPlan, RerunRequest};
use echolot_policy::Actor;
use echolot_proto::flow::{Journal, RunReport, RunSummary, Status};
use echolot_proto::{Code, Error, Result};
use echolot_request::Scope;
use echolot_workspace::Parsed;
use futures_util::FutureExt;
use serde_json::{Map, Value};

use super::check::CheckedLibrary;
use super::driver::{FlowAudience, FlowDriver};
use super::files::{INLINE, slug_of};
use super::inputs::{complete_inputs, inputs_of_rerun, note_typed_credentials};
use super::plan::{FlowRunKind, ask_ahead};
use crate::context::Context;

/// Where a run begins.
pub enum FlowStart {
    /// The run begins at the flow's start. A trial always asks a person first.
    Anew { inputs: Map<String, Value>, is_trial: bool },
    /// The run begins at the blocks in `from`, or with none where the journal's run stopped.
    Again { journal: Box<Journal>, from: Vec<String> },
}

/// Runs a flow, unless it has an error.
pub async fn check_and_run(
    context: &Context,
    scope: Scope,
    flow: Flow,
    start: FlowStart,
    audience: FlowAudience,
) -> Result<RunReport> {
    let checked = blocking(|| CheckedLibrary::of(flow, context, &scope).usable())?;
    let driver = FlowDriver::new(context, scope, checked, audience);
    driver.scope().open_keyring();
    let outcome = run(&driver, start).boxed().await;
    if let Some(connections) = &driver.pipeline.own_connections {
        connections.close(|_| true).await;
    }
    context.engine.note_change();
    let mut report = outcome.map_err(|error| driver.scope().redact_error(error))?;
    report.warnings.extend(driver.checked.warnings());
    Ok(report)
}

/// Returns the flow for a rerun: a file as `read` finds it now, and inline source as its journal has it.
pub fn flow_of_journal(journal: &Journal, read: impl FnOnce(&str) -> Result<Flow>) -> Result<Flow> {
    match &journal.summary.file {
        Some(file) => read(file),
        None => Ok(Flow::new(INLINE, Parsed { value: journal.graph.clone(), diagnostics: Vec::new() })),
    }
}

async fn run(driver: &FlowDriver<'_>, start: FlowStart) -> Result<RunReport> {
    let actor = &driver.context.actor;
    let scope = driver.scope();
    // Making a redactor makes the workspace's secrets known before the first event is masked.
    scope.redactor(&[])?;
    // A run does not go on without its journal.
    driver.context.engine.home().require_writable()?;
    let journals = driver.context.engine.journals(&scope.workspace.root);
    let (kind, given, mut replay) = match start {
        FlowStart::Anew { inputs, is_trial: true } => (FlowRunKind::Trial, inputs, None),
        FlowStart::Anew { inputs, is_trial: false } => (FlowRunKind::Run, inputs, None),
        FlowStart::Again { journal, from } => {
            let inputs = inputs_of_rerun(driver, &journal);
            let replay = plan_rerun(driver, &scope, &journals, *journal, &from)?;
            (FlowRunKind::Rerun, inputs, Some(replay))
        }
    };

    let is_typed = driver.context.is_command() && kind != FlowRunKind::Rerun;
    let typing = if is_typed { InputTyping::Loosely } else { InputTyping::AsJson };
    let inputs = complete_inputs(driver, given, typing).await?;
    match actor {
        Actor::Person(_) => note_typed_credentials(driver, &inputs)?,
        Actor::Agent(call) => {
            if let Some(replay) = &mut replay {
                replay.forget_approvals();
            }
            driver.enter_flow(&driver.checked.library.main().file, &inputs).await?;
            ask_ahead(driver, call, &inputs, replay.as_ref(), kind).await?;
        }
    }

    let cancel = actor.cancellation().clone();
    let setup = FlowRunSetup { library: &driver.checked.library, inputs, replay, summary: new_summary(driver), cancel };
    echolot_flow::run(setup, &journals, driver).await
}

/// Works out which blocks of an earlier run are reused, and gives the driver that run's memory.
fn plan_rerun(
    driver: &FlowDriver<'_>,
    scope: &Scope,
    journals: &JournalStore,
    journal: Journal,
    from: &[String],
) -> Result<ReplayPlan> {
    let is_other_environment = journal.summary.environment.as_deref() != scope.slug();
    if let Some(memory) = driver.actors_memory.runs.get(&journal.summary.id) {
        driver.earlier_memory.get_or_init(|| memory);
    }
    let rerun = RerunRequest {
        library: &driver.checked.library,
        from,
        can_change_data: &|callee| driver.can_change_data(callee),
        how_to_name: &|blocks| how_to_name(blocks, driver.context),
    };
    let replay = blocking(|| ReplayPlan::plan(journals, journal, &rerun))?;
    if is_other_environment && replay.reuses_answers() {
        let message = "That run was in another environment, and its answers do not hold in this one.";
        return Err(Error::new(Code::Conflict, message).hint("Leave --env out, or start a new run."));
    }
    Ok(replay)
}

/// Returns the words with which a caller adds blocks to those that a rerun starts at.
fn how_to_name(blocks: &[String], context: &Context) -> String {
    if !context.is_command() {
        return format!("{} to `from`", Value::from(blocks));
    }
    let option = |block: &String| format!("--from {}", shlex::try_quote(block).unwrap_or_default());
    blocks.iter().map(option).collect::<Vec<_>>().join(" ")
}

/// Returns the summary of a run that begins now.
fn new_summary(driver: &FlowDriver<'_>) -> RunSummary {
    let flow = driver.checked.library.main();
    let scope = driver.scope();
    RunSummary {
        id: format!("{}-{}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), &short_id()[..6]),
        status: Status::Running,
        flow: scope.known_redactor().text(&slug_of(flow)),
        file: (flow.file != INLINE).then(|| flow.file.clone()),
        environment: scope.slug().map(str::to_owned),
        sender: driver.context.actor.name(),
        started: now(),
        time_ms: None,
        rerun_of: None,
        first_run: None,
        unfinished_changes: Vec::new(),
        block: None,
        error: None,
    }
}
