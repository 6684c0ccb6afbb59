//! From a flow and what was given for it to the report of its run.

use echolot_common::{blocking, now, short_id};
use echolot_flow::inputs::{InputTyping, complete};
use echolot_flow::{Flow, FlowRunSetup, ReplayPlan, RerunRequest, text_of};
use echolot_policy::Actor;
use echolot_proto::flow::{FlowAnswer, FlowQuestion, Input, InputType, Journal, RunReport, RunSummary, Status, Wants};
use echolot_proto::{Code, Error, Result};
use echolot_redact::MASK;
use echolot_redact::names::looks_like_credential;
use echolot_request::ActorKind;
use echolot_workspace::Parsed;
use futures_util::FutureExt;
use serde_json::{Map, Value};

use super::driver::Driver;
use super::files::{INLINE, slug_of};
use super::plan::ask_ahead;
use super::questions::{lacks_secret, put_question};
use super::variables::{stored_secret, typed_secret};

pub enum Beginning {
    Anew { inputs: Map<String, Value>, is_trial: bool },
    Again { journal: Box<Journal>, from: Vec<String> },
}

/// A rerun takes a file as it is now, and inline source as its journal has it.
pub fn flow_of(journal: &Journal, read: impl FnOnce(&str) -> Result<Flow>) -> Result<Flow> {
    let as_it_ran = || Ok(Flow::new(INLINE, Parsed { value: journal.graph.clone(), diagnostics: Vec::new() }));
    journal.summary.file.as_deref().map_or_else(as_it_ran, read)
}

/// The words with which a caller adds blocks to those that a rerun starts at.
fn how_to_name(blocks: &[String], actor: &Actor) -> String {
    match actor {
        Actor::Person(_) => {
            let option = |block: &String| format!("--from {}", shlex::try_quote(block).unwrap_or_default());
            blocks.iter().map(option).collect::<Vec<_>>().join(" ")
        }
        Actor::Agent(_) => format!("{} to `from`", Value::from(blocks)),
    }
}

pub async fn run_driver(driver: &Driver<'_>, beginning: Beginning) -> Result<RunReport> {
    driver.scope().open_keyring();
    let report = run_held(driver, beginning).boxed().await;
    if let Some(connections) = &driver.pipeline.own_connections {
        connections.close(|_| true).await;
    }
    driver.context.engine.note_change();
    let mut report = report.map_err(|error| driver.scope().redact_error(error))?;
    report.warnings.extend(driver.checked.warnings());
    Ok(report)
}

async fn run_held(driver: &Driver<'_>, beginning: Beginning) -> Result<RunReport> {
    let (scope, library) = (driver.scope(), &driver.checked.library);
    scope.redactor(&[])?;
    let runs = driver.context.engine.runs(&scope.workspace.root);
    let (given, mut replay, is_trial) = match beginning {
        Beginning::Anew { inputs, is_trial } => (inputs, None, is_trial),
        Beginning::Again { journal, from } => {
            let is_open =
                |name: &String| declared_inputs(driver).any(|it| it.name == *name && it.kind != InputType::Secret);
            let inputs = journal.inputs.clone().into_iter().filter(|(name, _)| is_open(name)).collect();
            let has_moved = journal.summary.environment.as_deref() != scope.slug();
            if let Some(memory) = driver.actors_memory.runs.get(&journal.summary.id) {
                driver.earlier_memory.get_or_init(|| memory);
            }
            let rerun = RerunRequest {
                library,
                from: &from,
                can_change_data: &|callee| driver.can_change_data(callee),
                how_to_name: &|blocks| how_to_name(blocks, &driver.context.actor),
            };
            let replay = blocking(|| ReplayPlan::plan(&runs, *journal, &rerun))?;
            if has_moved && replay.reuses_answers() {
                let message = "That run was in another environment, and its answers do not hold in this one.";
                return Err(Error::new(Code::Conflict, message).hint("Leave --env out, or start a new run."));
            }
            (inputs, Some(replay), false)
        }
    };
    let how =
        if scope.actor == ActorKind::Person && replay.is_none() { InputTyping::Loosely } else { InputTyping::AsJson };
    let inputs = complete_inputs(driver, given, how).await?;
    // As with `send --var`, what a person gives under a credential's name is a secret.
    for (name, value) in
        inputs.iter().filter(|(name, _)| scope.actor == ActorKind::Person && looks_like_credential(name))
    {
        value.as_str().filter(|text| !text.contains(MASK)).map(|text| typed_secret(driver, name, text)).transpose()?;
    }
    if let Actor::Agent(call) = &driver.context.actor {
        replay.iter_mut().for_each(ReplayPlan::forget_approvals);
        ask_ahead(driver, call, &inputs, replay.as_ref(), is_trial).await?;
    }
    let cancel = driver.context.actor.cancellation().clone();
    echolot_flow::run(FlowRunSetup { library, inputs, replay, summary: summary(driver), cancel }, &runs, driver).await
}

fn declared_inputs<'a>(driver: &'a Driver) -> impl Iterator<Item = &'a Input> {
    driver.checked.library.main().definition.inputs.iter()
}

async fn complete_inputs(
    driver: &Driver<'_>,
    mut given: Map<String, Value>,
    how: InputTyping,
) -> Result<Map<String, Value>> {
    let secrets = || declared_inputs(driver).filter(|input| input.kind == InputType::Secret);
    let mut stored = Map::new();
    for Input { name, .. } in secrets() {
        if given.contains_key(name) && !driver.context.actor.is_person() {
            return Err(Error::new(
                Code::Refused,
                format!("Refused: `{name}` is a secret, which never passes through an agent."),
            )
            .hint("Leave it out. It comes from the workspace's secret of that name."));
        }
        stored.extend(stored_secret(driver, name)?.map(|seal| (name.clone(), seal)));
    }
    let is_missing = |it: &&Input| {
        it.required && it.default.is_none() && !given.contains_key(&it.name) && !stored.contains_key(&it.name)
    };
    let fields: Vec<_> = declared_inputs(driver).filter(is_missing).cloned().collect();
    if !fields.is_empty() && driver.context.actor.is_person() {
        let (message, wants) = (format!("{} needs:", driver.title()), Wants::Fields { fields, problems: Vec::new() });
        match put_question(driver, FlowQuestion { block: String::new(), message, wants }).await? {
            Some(FlowAnswer::Yes(typed)) => given.extend(typed),
            Some(FlowAnswer::No) => return Err(Error::new(Code::Cancelled, "The run was not started.")),
            None => {}
        }
    }
    for input in secrets() {
        let seal = |value: &Value| typed_secret(driver, &input.name, &text_of(value));
        let sealed = match (given.get(&input.name), stored.remove(&input.name), &input.default) {
            (None, Some(stored), _) => stored,
            (Some(value), ..) | (_, _, Some(value)) => seal(value)?,
            _ if input.required => return Err(lacks_secret(driver, input)),
            _ => continue,
        };
        given.insert(input.name.clone(), sealed);
    }
    complete(&driver.checked.library.main().definition.inputs, given, how, "input")
}

fn summary(driver: &Driver<'_>) -> RunSummary {
    let flow = driver.checked.library.main();
    RunSummary {
        id: format!("{}-{}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), &short_id()[..6]),
        status: Status::Running,
        flow: driver.scope().known_redactor().text(&slug_of(flow)),
        file: Some(flow.file.clone()).filter(|file| file != INLINE),
        environment: driver.scope().slug().map(str::to_owned),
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
