//! One run, from its inputs to the end of its journal.

mod compute;
mod frame;
mod loops;
mod names;
mod outside;
mod record;
mod values;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use echolot_proto::flow::{FlowEvent, InputType, Journal, RunReport, RunSummary, Status};
use echolot_proto::{Code, Error, Result, lock};
use serde_json::{Map, Value};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::code::Evaluator;
use crate::journal::Recorder;
use crate::{Effects, Lane, Library, MAX_BLOCK_RUNS, Replay, Runs};
use frame::{Failure, Instance};
use warnings::Warnings;

const MAX_TIME: Duration = Duration::from_secs(3_600);
/// Requests and tools at one time.
const MAX_AT_ONCE: usize = 16;

pub struct Order<'a> {
    pub library: &'a Library,
    /// Complete and typed. A secret is its mask.
    pub inputs: Map<String, Value>,
    pub replay: Option<Replay>,
    /// As the run starts.
    pub summary: RunSummary,
    pub cancel: CancellationToken,
}

struct Run<'a> {
    effects: &'a dyn Effects,
    library: &'a Library,
    replay: Option<Replay>,
    journal: Recorder,
    code: Evaluator,
    started: Instant,
    sending: Semaphore,
    /// One question at a time.
    asking: tokio::sync::Mutex<()>,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    block_runs: usize,
    /// Of all the values that blocks have made.
    bytes_made: usize,
    bytes_recorded: usize,
    notifications: usize,
    /// How many block runs have been given a number, which tells them apart in a lane.
    numbered: usize,
    /// The keys of the blocks that may have changed data and left by no port.
    unfinished_changes: BTreeSet<String>,
    warnings: Warnings,
    /// Something has become a secret that earlier blocks may have had in the clear.
    has_new_secrets: bool,
    failed_assertion: Option<Failure>,
    shown: Map<String, Value>,
}

/// Fails only if the run could not start. How it went is in the report.
pub async fn run(order: Order<'_>, runs: &Runs, effects: &dyn Effects) -> Result<RunReport> {
    let Order { library, inputs, replay, mut summary, cancel } = order;
    summary.rerun_of = replay.as_ref().map(|replay| replay.run.clone());
    summary.first_run = replay.as_ref().map(|replay| replay.first_run.clone());
    let mut journal = opening(library, &inputs, summary, effects)?;
    let recorder = match &replay {
        Some(replay) => {
            journal.earlier_changes.clone_from(&replay.earlier_changes);
            runs.begin_rerun(&journal, &replay.relatives)?
        }
        None => runs.begin(&journal)?,
    };
    let halt = cancel.child_token();
    let run = Run {
        effects,
        library,
        replay,
        journal: recorder,
        code: Evaluator::new(cancel),
        started: Instant::now(),
        sending: Semaphore::new(MAX_AT_ONCE),
        asking: Default::default(),
        tally: Mutex::default(),
    };
    effects.report(FlowEvent::Started(journal.summary.clone()));

    let instance = Instance::new(library.main(), inputs, halt.clone());
    let time_up = async {
        tokio::time::sleep(MAX_TIME).await;
        halt.cancel();
        std::future::pending().await
    };
    let (outcome, lane) = tokio::select! {
        ended = run.run_flow(&instance, String::new(), Lane::default()) => ended,
        never = time_up => never,
    };
    effects.conclude(&lane);
    Ok(run.close(journal, outcome))
}

fn opening(
    library: &Library,
    inputs: &Map<String, Value>,
    summary: RunSummary,
    effects: &dyn Effects,
) -> Result<Journal> {
    let definition = &library.main().definition;
    let mut graph = serde_json::to_value(definition).map_err(Error::internal)?;
    effects.redact(&mut graph);
    let (mut recorded, mut masked_inputs) = (Map::new(), Vec::new());
    for input in &definition.inputs {
        let mut one = serde_json::json!({&input.name: inputs.get(&input.name)});
        if effects.redact(&mut one) && input.kind != InputType::Secret {
            masked_inputs.push(input.name.clone());
        }
        recorded.extend(one.as_object().into_iter().flatten().map(|(_, value)| (input.name.clone(), value.clone())));
    }
    let graph = echolot_proto::wire::typed(&graph).unwrap_or_default();
    Ok(Journal {
        summary,
        graph,
        inputs: recorded,
        masked_inputs,
        earlier_changes: BTreeMap::new(),
        blocks: Vec::new(),
        output: Value::Null,
    })
}

impl Run<'_> {
    fn close(&self, mut journal: Journal, outcome: Result<Value, Failure>) -> RunReport {
        let Tally { failed_assertion, mut shown, has_new_secrets, unfinished_changes, warnings, .. } =
            std::mem::take(&mut *self.tally());
        let (mut output, failure) = match outcome {
            Ok(output) => (output, failed_assertion),
            Err(failure) => (Value::Null, Some(failure)),
        };
        shown.values_mut().chain([&mut output]).for_each(|value| _ = self.effects.redact(value));
        let summary = &mut journal.summary;
        summary.status = failure.as_ref().map_or(Status::Completed, |failure| record::status_of(&failure.error));
        summary.time_ms = Some(self.started.elapsed().as_millis() as u64);
        summary.error = failure.as_ref().map(|failure| self.redact_error(failure.named()));
        summary.block = failure.and_then(|failure| failure.block);
        summary.unfinished_changes = Vec::from_iter(unfinished_changes);

        let warnings = warnings.into_list().into_iter().map(|warning| self.redact_text(warning)).collect();
        let mut report = RunReport { summary: summary.clone(), output: output.clone(), shown, warnings };
        if has_new_secrets {
            let masked =
                journal.inputs.iter_mut().filter_map(|(name, value)| self.effects.redact(value).then_some(name));
            journal.masked_inputs.extend(masked.cloned());
        }
        let finished = self.journal.finish(Journal { output, ..journal }, |block| has_new_secrets && self.mask(block));
        report.warnings.extend(finished.err().map(|error| error.message));
        report
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        lock(&self.tally)
    }

    fn number_block_run(&self) -> usize {
        let mut tally = self.tally();
        tally.numbered += 1;
        tally.numbered
    }

    /// Counts one block run.
    fn spend(&self) -> Result<()> {
        self.ensure_room(1).map(|()| self.tally().block_runs += 1)
    }

    fn ensure_room(&self, block_runs: usize) -> Result<()> {
        if self.tally().block_runs.saturating_add(block_runs) <= MAX_BLOCK_RUNS {
            return Ok(());
        }
        let verb =
            if block_runs == 1 { "has reached".to_owned() } else { format!("would, with {block_runs} rounds, pass") };
        Err(Error::new(Code::Limit, format!("The run {verb} the limit of {MAX_BLOCK_RUNS} block runs."))
            .hint("Look for a loop without an end, or give the flow less to do at a time."))
    }

    /// Waits for something, unless the flow has stopped.
    async fn unless_halted<T>(&self, instance: &Instance<'_>, wait: impl Future<Output = T>) -> Result<T> {
        instance.halt.run_until_cancelled(wait).await.ok_or_else(|| self.halted())
    }

    async fn sleep(&self, instance: &Instance<'_>, time: Duration) -> Result<()> {
        if time > MAX_TIME.saturating_sub(self.started.elapsed()) {
            return Err(out_of_time());
        }
        if time.is_zero() { Ok(()) } else { self.unless_halted(instance, tokio::time::sleep(time)).await }
    }

    fn halted(&self) -> Error {
        if self.started.elapsed() >= MAX_TIME {
            out_of_time()
        } else {
            Error::new(Code::Cancelled, "The run was stopped.")
        }
    }
}

fn out_of_time() -> Error {
    Error::new(Code::Limit, "The run would pass the limit of one hour.").hint("Wait for less, or split the flow.")
}
