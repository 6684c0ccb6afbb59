//! Runs a flow, from its inputs to the end of its journal.
//!
//! A run has an instance for each call of a flow, and a frame for each pass through a level of one. [`schedule`] starts
//! the blocks of a frame, [`record`] surrounds each with the limits and the journal, and [`actions`] does its work.

mod actions;
mod block;
mod block_end;
mod frame;
mod instance;
mod loops;
mod masking;
mod names;
mod nested;
mod questions;
mod record;
mod schedule;
mod sends;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use echolot_proto::flow::{BlockRun, FlowEvent, InputType, Journal, RunReport, RunSummary, Status};
use echolot_proto::{Code, Error, Result, lock};
use serde_json::{Map, Value};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::code::Evaluator;
use crate::journal::JournalWriter;
use crate::limits::MAX_BLOCK_RUNS;
use crate::{Effects, FlowLibrary, JournalStore, Lane, ReplayPlan};
use instance::{FlowFailure, FlowInstance};
use warnings::RunWarnings;

const MAX_TIME: Duration = Duration::from_secs(3_600);
/// How many requests and tool calls a run has under way at one time.
const MAX_CONCURRENT_SENDS: usize = 16;

/// All that a run starts with.
pub struct FlowRunSetup<'a> {
    pub library: &'a FlowLibrary,
    /// A value of the right type for each input of the main flow. A secret is given as its mask.
    pub inputs: Map<String, Value>,
    /// For a rerun, what it takes over from the earlier run.
    pub replay: Option<ReplayPlan>,
    /// The run's summary as it starts, with its id.
    pub summary: RunSummary,
    pub cancel: CancellationToken,
}

/// The state that all the blocks of one run share, those of nested flows included.
struct ActiveRun<'a> {
    effects: &'a dyn Effects,
    library: &'a FlowLibrary,
    replay: Option<ReplayPlan>,
    journal: JournalWriter,
    evaluator: Evaluator,
    started: Instant,
    /// Has a permit for each request or tool call that may be under way.
    sending: Semaphore,
    /// Held while a question is open, so that a person gets one at a time.
    asking: tokio::sync::Mutex<()>,
    tally: Mutex<RunTally>,
}

/// What a run counts against its limits, and gathers for its report.
#[derive(Default)]
struct RunTally {
    block_runs: usize,
    /// The size of all the values that blocks have made.
    bytes_made: usize,
    bytes_recorded: usize,
    notifications: usize,
    /// How many block runs have been given a number, which tells them apart in a lane.
    numbered: usize,
    /// The keys of the blocks that may have changed data and left by no port.
    unfinished_changes: BTreeSet<String>,
    warnings: RunWarnings,
    /// Whether something has become a secret that earlier blocks may have had in the clear.
    has_new_secrets: bool,
    /// The first assertion that failed, which fails the run even if a wire caught it.
    failed_assertion: Option<FlowFailure>,
    /// What `display` and `write-file` blocks have for the report, by their ids.
    shown: Map<String, Value>,
}

/// Runs a flow to its end, and writes its journal into `runs`. This fails only if the run could not start. The report
/// says how it went.
pub async fn run(setup: FlowRunSetup<'_>, runs: &JournalStore, effects: &dyn Effects) -> Result<RunReport> {
    let FlowRunSetup { library, inputs, replay, mut summary, cancel } = setup;
    summary.rerun_of = replay.as_ref().map(|replay| replay.run.clone());
    summary.first_run = replay.as_ref().map(|replay| replay.first_run.clone());
    let mut journal = opening_journal(library, &inputs, summary, effects)?;
    let recorder = match &replay {
        Some(replay) => {
            journal.earlier_changes.clone_from(&replay.earlier_changes);
            runs.begin_rerun(&journal, &replay.relatives)?
        }
        None => runs.begin(&journal)?,
    };
    let halt = cancel.child_token();
    let run = ActiveRun {
        effects,
        library,
        replay,
        journal: recorder,
        evaluator: Evaluator::new(cancel),
        started: Instant::now(),
        sending: Semaphore::new(MAX_CONCURRENT_SENDS),
        asking: Default::default(),
        tally: Mutex::default(),
    };
    effects.report(FlowEvent::Started(journal.summary.clone()));

    let instance = FlowInstance::new(library.main(), inputs, halt.clone());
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

/// Returns the journal as a run starts it: with the graph and the inputs, both masked.
fn opening_journal(
    library: &FlowLibrary,
    inputs: &Map<String, Value>,
    summary: RunSummary,
    effects: &dyn Effects,
) -> Result<Journal> {
    let definition = &library.main().definition;
    let mut graph = serde_json::to_value(definition).map_err(Error::internal)?;
    effects.redact(&mut graph);
    let mut recorded = Map::new();
    let mut masked_inputs = Vec::new();
    for input in &definition.inputs {
        // The value is masked as a member of an object, since its name may show that it is a credential.
        let mut named = serde_json::json!({&input.name: inputs.get(&input.name)});
        if effects.redact(&mut named) && input.kind != InputType::Secret {
            masked_inputs.push(input.name.clone());
        }
        if let Value::Object(members) = named {
            for value in members.into_values() {
                recorded.insert(input.name.clone(), value);
            }
        }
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

impl ActiveRun<'_> {
    /// Finishes the journal, and returns the run's report.
    fn close(&self, mut journal: Journal, outcome: Result<Value, FlowFailure>) -> RunReport {
        let RunTally { failed_assertion, mut shown, has_new_secrets, unfinished_changes, warnings, .. } =
            std::mem::take(&mut *self.tally());
        let (mut output, failure) = match outcome {
            Ok(output) => (output, failed_assertion),
            Err(failure) => (Value::Null, Some(failure)),
        };
        for value in shown.values_mut() {
            self.effects.redact(value);
        }
        self.effects.redact(&mut output);

        let summary = &mut journal.summary;
        summary.status = failure.as_ref().map_or(Status::Completed, |failure| record::status_of(&failure.error));
        summary.time_ms = Some(self.started.elapsed().as_millis() as u64);
        summary.error = failure.as_ref().map(|failure| self.redact_error(failure.to_error()));
        summary.block = failure.and_then(|failure| failure.block);
        summary.unfinished_changes = Vec::from_iter(unfinished_changes);

        let warnings = warnings.into_list().into_iter().map(|warning| self.redact_text(warning)).collect();
        let mut report = RunReport { summary: summary.clone(), output: output.clone(), shown, warnings };
        if has_new_secrets {
            for (name, value) in &mut journal.inputs {
                if self.effects.redact(value) {
                    journal.masked_inputs.push(name.clone());
                }
            }
        }
        let mask_again = |block: &mut BlockRun| has_new_secrets && self.mask_record(block);
        if let Err(error) = self.journal.finish(Journal { output, ..journal }, mask_again) {
            report.warnings.push(error.message);
        }
        report
    }

    fn tally(&self) -> MutexGuard<'_, RunTally> {
        lock(&self.tally)
    }

    fn number_block_run(&self) -> usize {
        let mut tally = self.tally();
        tally.numbered += 1;
        tally.numbered
    }

    /// Counts one block run, and fails if that is one too many.
    fn count_block_run(&self) -> Result<()> {
        self.ensure_room(1)?;
        self.tally().block_runs += 1;
        Ok(())
    }

    /// Fails if that many more block runs would pass the limit.
    fn ensure_room(&self, block_runs: usize) -> Result<()> {
        if self.tally().block_runs.saturating_add(block_runs) <= MAX_BLOCK_RUNS {
            return Ok(());
        }
        let verb =
            if block_runs == 1 { "has reached".to_owned() } else { format!("would, with {block_runs} rounds, pass") };
        Err(Error::new(Code::Limit, format!("The run {verb} the limit of {MAX_BLOCK_RUNS} block runs."))
            .hint("Look for a loop without an end, or give the flow less to do at a time."))
    }

    /// Waits for something, and fails if the flow stops first.
    async fn unless_halted<T>(&self, instance: &FlowInstance<'_>, wait: impl Future<Output = T>) -> Result<T> {
        instance.halt.run_until_cancelled(wait).await.ok_or_else(|| self.halted())
    }

    /// Waits for some time. Fails at once if the run does not have that much left.
    async fn sleep(&self, instance: &FlowInstance<'_>, time: Duration) -> Result<()> {
        if time > MAX_TIME.saturating_sub(self.started.elapsed()) {
            return Err(out_of_time());
        }
        if time.is_zero() { Ok(()) } else { self.unless_halted(instance, tokio::time::sleep(time)).await }
    }

    /// Returns the error of a block whose flow has stopped.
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
