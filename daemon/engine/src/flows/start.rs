//! From a flow and what was given for it to the report of its run.

use std::sync::Arc;

use echolot_flow::inputs::{Given, complete};
use echolot_flow::{Effects, Flow, Order, Replay, Rerun, text_of};
use echolot_proto::flow::{FlowAnswer, FlowQuestion, Input, InputType, Journal, RunReport, RunSummary, Status, Wants};
use echolot_proto::{Code, Error, Result};
use echolot_redact::MASK;
use echolot_redact::names::looks_like_credential;
use echolot_workspace::Parsed;
use futures_util::FutureExt;
use serde_json::{Map, Value};

use super::driver::{Actor, Driver};
use super::files::{INLINE, slug_of};
use crate::{blocking, lock};

pub(super) enum Beginning {
    Anew { inputs: Map<String, Value>, is_trial: bool },
    Again { journal: Box<Journal>, from: Vec<String> },
}

/// A rerun takes a file as it is now, and inline source as its journal has it.
pub(super) fn flow_of(journal: &Journal, read: impl FnOnce(&str) -> Result<Flow>) -> Result<Flow> {
    let as_it_ran = || Ok(Flow::new(INLINE, Parsed { value: journal.graph.clone(), diagnostics: Vec::new() }));
    journal.summary.file.as_deref().map_or_else(as_it_ran, read)
}

/// The words with which a caller adds blocks to those that a rerun starts at.
fn how_to_name(blocks: &[String], actor: Actor) -> String {
    match actor {
        Actor::Person { .. } => {
            let option = |block: &String| format!("--from {}", shlex::try_quote(block).unwrap_or_default());
            blocks.iter().map(option).collect::<Vec<_>>().join(" ")
        }
        Actor::Agent(_) => format!("{} to `from`", Value::from(blocks)),
    }
}

impl Driver<'_> {
    /// The run's MCP requests share one connection to each server, and so its state.
    pub async fn run(&self, beginning: Beginning) -> Result<RunReport> {
        let held = lock(&self.scope).held.insert(Arc::default()).clone();
        self.scope().open_keyring();
        let report = self.run_held(beginning).boxed().await;
        held.close(|_| true).await;
        self.engine.note_change();
        let mut report = report.map_err(|error| self.scope().redact_error(error))?;
        report.warnings.extend(self.checked.warnings());
        Ok(report)
    }

    async fn run_held(&self, beginning: Beginning) -> Result<RunReport> {
        let (scope, library) = (self.scope(), &self.checked.library);
        scope.redactor(&[])?;
        let runs = self.engine.runs(&scope.workspace.root);
        let (given, mut replay, is_trial) = match beginning {
            Beginning::Anew { inputs, is_trial } => (inputs, None, is_trial),
            Beginning::Again { journal, from } => {
                let is_open = |name: &String| self.inputs().any(|it| it.name == *name && it.kind != InputType::Secret);
                let inputs = journal.inputs.clone().into_iter().filter(|(name, _)| is_open(name)).collect();
                let has_moved = journal.summary.environment.as_deref() != scope.slug();
                if let Some(memory) = self.memories().get(&journal.summary.id) {
                    self.earlier_memory.get_or_init(|| memory);
                }
                let rerun = Rerun {
                    library,
                    from: &from,
                    can_change_data: &|callee| self.can_change_data(callee),
                    how_to_name: &|blocks| how_to_name(blocks, self.actor),
                };
                let replay = blocking(|| Replay::plan(&runs, *journal, &rerun))?;
                if has_moved && replay.reuses_answers() {
                    let message = "That run was in another environment, and its answers do not hold in this one.";
                    return Err(Error::new(Code::Conflict, message).hint("Leave --env out, or start a new run."));
                }
                (inputs, Some(replay), false)
            }
        };
        let how = if scope.is_persons && replay.is_none() { Given::Loosely } else { Given::AsJson };
        let inputs = self.complete_inputs(given, how).await?;
        // As with `send --var`, what a person gives under a credential's name is a secret.
        for (name, value) in inputs.iter().filter(|(name, _)| scope.is_persons && looks_like_credential(name)) {
            value.as_str().filter(|text| !text.contains(MASK)).map(|text| self.typed_secret(name, text)).transpose()?;
        }
        if let Actor::Agent(call) = self.actor {
            replay.iter_mut().for_each(Replay::forget_approvals);
            self.ask_ahead(call, &inputs, replay.as_ref(), is_trial).await?;
        }
        let cancel = self.actor.sender().cancellation();
        echolot_flow::run(Order { library, inputs, replay, summary: self.summary(), cancel }, &runs, self).await
    }

    fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.checked.library.main().definition.inputs.iter()
    }

    async fn complete_inputs(&self, mut given: Map<String, Value>, how: Given) -> Result<Map<String, Value>> {
        let secrets = || self.inputs().filter(|input| input.kind == InputType::Secret);
        let mut stored = Map::new();
        for Input { name, .. } in secrets() {
            if given.contains_key(name) && !self.actor.sender().is_person() {
                return Err(Error::new(
                    Code::Refused,
                    format!("Refused: `{name}` is a secret, which never passes through an agent."),
                )
                .hint("Leave it out. It comes from the workspace's secret of that name."));
            }
            stored.extend(self.secret(name, None)?.map(|seal| (name.clone(), seal)));
        }
        let is_missing = |it: &&Input| {
            it.required && it.default.is_none() && !given.contains_key(&it.name) && !stored.contains_key(&it.name)
        };
        let fields: Vec<_> = self.inputs().filter(is_missing).cloned().collect();
        if !fields.is_empty() && self.actor.sender().is_person() {
            let (message, wants) = (format!("{} needs:", self.title()), Wants::Fields { fields, problems: Vec::new() });
            match self.put(FlowQuestion { block: String::new(), message, wants }).await? {
                Some(FlowAnswer::Yes(typed)) => given.extend(typed),
                Some(FlowAnswer::No) => return Err(Error::new(Code::Cancelled, "The run was not started.")),
                None => {}
            }
        }
        for input in secrets() {
            let seal = |value: &Value| self.typed_secret(&input.name, &text_of(value));
            let sealed = match (given.get(&input.name), stored.remove(&input.name), &input.default) {
                (None, Some(stored), _) => stored,
                (Some(value), ..) | (_, _, Some(value)) => seal(value)?,
                _ if input.required => return Err(self.lacks_secret(input)),
                _ => continue,
            };
            given.insert(input.name.clone(), sealed);
        }
        complete(&self.checked.library.main().definition.inputs, given, how, "input")
    }

    pub fn title(&self) -> String {
        let flow = self.checked.library.main();
        Some(flow.definition.name.clone()).filter(|name| !name.is_empty()).unwrap_or_else(|| slug_of(flow))
    }

    fn summary(&self) -> RunSummary {
        let flow = self.checked.library.main();
        RunSummary {
            id: format!("{}-{}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), &crate::short_id()[..6]),
            status: Status::Running,
            flow: self.scope().open.secrets.redactor().text(&slug_of(flow)),
            file: Some(flow.file.clone()).filter(|file| file != INLINE),
            environment: self.scope().slug().map(str::to_owned),
            sender: self.actor.sender().name(),
            started: crate::now(),
            time_ms: None,
            rerun_of: None,
            first_run: None,
            unfinished_changes: Vec::new(),
            block: None,
            error: None,
        }
    }
}
