//! What surrounds each block: the limits, reuse in a rerun, the journal, and where a failure goes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use echolot_proto::flow::{Alteration, BlockRun, FlowEvent, Status};
use echolot_proto::text::{bytes, shorten};
use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value, json};

use super::Run;
use super::frame::{Failure, Frame, Ports};
use super::values::{Step, size_of};
use crate::graph::Action;
use crate::journal::Event;
use crate::replay::changed;
use crate::{BlockState, Lane, Traces};

const MAX_BYTES_MADE: usize = 256_000_000;
/// What a journal keeps of a value that cannot be had again, of any other, and of all together.
const MAX_RECORDED_RESULT: usize = 4_000_000;
const MAX_RECORDED_VALUE: usize = 100_000;
const MAX_RECORDED: usize = 64_000_000;

/// How a block ended.
#[derive(Default)]
pub(super) struct Done {
    pub ports: Ports,
    /// With it, the run fails unless one of `ports` is wired.
    pub error: Option<Error>,
    pub note: Option<String>,
}

impl Done {
    pub fn at(port: &str, value: impl Into<Arc<Value>>) -> Self {
        Self { ports: vec![(port.to_owned(), value.into())], ..Self::default() }
    }

    pub fn noting(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }

    pub fn failing(self, error: Error) -> Self {
        Self { error: Some(error), ..self }
    }

    /// A limit, a refusal or a cancellation has no port: no flow may work its way around one.
    fn of_error(error: Error) -> Self {
        if matches!(error.code, Code::Limit | Code::Refused | Code::Denied | Code::Cancelled | Code::Conflict) {
            return Self::default().failing(error);
        }
        Self::at("fail", json!({"error": error.message, "code": error.code})).failing(error)
    }
}

impl Run<'_> {
    /// Also returns the lane that the blocks after it inherit.
    pub(super) async fn run_block(
        &self,
        frame: &Frame<'_>,
        index: usize,
        value: Arc<Value>,
        lane: Lane,
    ) -> (Ports, Lane) {
        // Blocks that only compute would never let a cancellation or an event through.
        tokio::task::yield_now().await;
        if frame.instance.failure().is_some() {
            return (Ports::new(), lane);
        }
        let key = format!("{}{}", frame.within, frame.instance.flow.block(index).id);
        let state = BlockState::new(&key, self.number_block_run(), lane);
        let step = Step { run: self, frame, index, value, state };
        let ports = self.run_step(&step).await;
        if let Some((_, result)) = ports.first() {
            if matches!(step.node().action(), Action::ShowAndWait { .. }) {
                step.state.join(frame.lane_of_until(index).await);
            }
            step.name_result(result);
        }
        (ports, step.state.lane())
    }

    async fn run_step(&self, step: &Step<'_>) -> Ports {
        let started = Instant::now();
        let mut record = step.blank_record();
        let done = self.reuse_or_do(step, &mut record).await.and_then(|done| self.count_bytes(step, done));
        let Done { mut ports, error, note } = done.unwrap_or_else(Done::of_error);
        if error.is_some() && !ports.iter().any(|(port, _)| step.node().is_wired(port)) {
            ports.clear();
        }
        record.status = error.as_ref().map_or(Status::Completed, status_of);
        record.time_ms = started.elapsed().as_millis() as u64;
        record.error = error.clone().map(|error| self.redact_error(error));
        record.note = note;
        self.take_traces(step, &mut record);
        record.note = record.note.map(|note| shorten(&self.redact_text(note), 1_000));
        self.track_unfinished_changes(&record, &ports);
        let unrecorded = self.record_end(step, record, &ports).err();

        let failure = |error| Failure { block: Some(step.key()), error };
        // This comes first, since a flow around this one may catch the failure, and the run has failed all the same.
        if let (Action::Assert(_), Some(error)) = (step.node().action(), &error) {
            self.tally().failed_assertion.get_or_insert(failure(error.clone()));
        }
        if let Some(error) = error.filter(|_| ports.is_empty()).or(unrecorded) {
            step.frame.instance.fail(failure(error));
            return Ports::new();
        }
        ports
    }

    /// Puts what the sends of a block left behind into its record, and their warnings into the run's report.
    fn take_traces(&self, step: &Step<'_>, record: &mut BlockRun) {
        let Some(callee) = step.node().action().callee() else { return };
        // A script that skips its request has judged that the values at hand will do.
        if record.error.as_ref().is_none_or(|error| error.code != Code::Skipped) {
            self.effects.withhold_missed_captures(callee, &step.state);
        }
        let Traces { captured, cookies, may_have_changed_data, warnings } = std::mem::take(&mut *step.state.traces());
        record.captured = captured;
        record.cookies = cookies;
        if !record.reused {
            record.may_have_changed_data = Some(may_have_changed_data);
        }
        for warning in warnings {
            self.tally().warnings.add(&record.id, &warning);
            record.note =
                Some(record.note.take().map_or_else(|| warning.clone(), |note| format!("{note} ({warning})")));
        }
    }

    fn track_unfinished_changes(&self, record: &BlockRun, ports: &Ports) {
        let unfinished = &mut self.tally().unfinished_changes;
        if ports.is_empty() && record.may_have_changed_data == Some(true) {
            unfinished.insert(record.key());
        } else if !ports.is_empty() && record.kind == "flow" {
            // A failure that leaves its flow by `fail` has been dealt with, and a rerun reuses it.
            let inside = format!("{}/", record.key());
            unfinished.retain(|key| !key.starts_with(&inside));
        }
    }

    async fn reuse_or_do(&self, step: &Step<'_>, record: &mut BlockRun) -> Result<Done> {
        if step.frame.instance.halt.is_cancelled() {
            return Err(self.halted());
        }
        self.spend()?;
        let action = step.node().action();
        let earlier = self.replay.as_ref().and_then(|replay| replay.reused.get(&step.key()));
        let is_added = || {
            let has_finished = self.replay.as_ref().is_some_and(|replay| replay.has_finished(&step.frame.within));
            has_finished
                && reaches_outside(action)
                && !matches!(action, Action::Approve { .. } | Action::ShowAndWait { .. })
        };
        if earlier.map_or_else(is_added, |earlier| earlier.digest != record.digest) {
            return Err(changed(&step.key()));
        }
        record.reused = earlier.is_some();
        // These leave more behind than their ports, or hold other blocks.
        let is_redone = matches!(action, Action::Loop { .. } | Action::Flow { .. } | Action::SetVariables(_))
            || matches!(action, Action::Start | Action::Output { .. } | Action::Collect | Action::GetVariable(_));
        if let Some(earlier) = earlier.filter(|_| !is_redone).cloned() {
            record.may_have_changed_data = earlier.may_have_changed_data;
            self.effects.restore(&earlier, &step.state)?;
            let ports = earlier.output.into_iter().map(|(port, value)| (port, Arc::new(value))).collect();
            return Ok(Done { ports, error: earlier.error, note: earlier.note });
        }
        if reaches_outside(action) || matches!(action, Action::Loop { .. } | Action::Flow { .. } | Action::Delay(_)) {
            let mut began = BlockRun { input: self.recordable(&step.value, MAX_RECORDED_VALUE).0, ..record.clone() };
            self.mask(&mut began);
            self.journal.note(&Event::Began(began))?;
        }
        step.act().await
    }

    fn count_bytes(&self, step: &Step<'_>, done: Done) -> Result<Done> {
        let is_counted =
            |value: &Arc<Value>| Arc::ptr_eq(value, &step.value) && !matches!(step.node().action(), Action::Collect);
        let sizes = done.ports.iter().filter(|(_, value)| !is_counted(value)).map(|(_, value)| size_of(value));
        let (made, mut tally) = (sizes.sum::<Result<usize>>()?, self.tally());
        tally.bytes_made += made;
        if tally.bytes_made > MAX_BYTES_MADE {
            let message =
                format!("The run's values add up to more than the limit of {}.", bytes(MAX_BYTES_MADE as u64));
            return Err(Error::new(Code::Limit, message).hint("Give the flow less to do at a time."));
        }
        Ok(done)
    }

    fn record_end(&self, step: &Step<'_>, mut record: BlockRun, ports: &Ports) -> Result<()> {
        let limit = if reaches_outside(step.node().action()) { MAX_RECORDED_RESULT } else { MAX_RECORDED_VALUE };
        let brief = record.clone();
        record.input = self.recordable(&step.value, MAX_RECORDED_VALUE).0;
        for (port, value) in ports {
            let (value, is_whole) = self.recordable(value, limit);
            record.output.insert(port.clone(), value);
            record.altered = record.altered.or((!is_whole).then_some(Alteration::Cut));
        }
        self.mask(&mut record);
        let noted = self.journal.note(&Event::Ended(record));
        let output = ports.iter().map(|(port, _)| (port.clone(), Value::Null)).collect();
        self.effects.report(FlowEvent::Block(Box::new(BlockRun { output, ..brief })));
        noted
    }

    /// The value, or words in its place. Also says which.
    fn recordable(&self, value: &Value, limit: usize) -> (Value, bool) {
        let (size, mut tally) = (size_of(value).unwrap_or(usize::MAX), self.tally());
        if size > limit || (size > 1_000 && tally.bytes_recorded + size > MAX_RECORDED) {
            return ("(too large for the journal)".into(), false);
        }
        tally.bytes_recorded += size;
        (value.clone(), true)
    }

    /// Says whether it masked anything.
    pub(super) fn mask(&self, record: &mut BlockRun) -> bool {
        let mut output = Value::from(std::mem::take(&mut record.output));
        let (in_input, in_output) = (self.effects.redact(&mut record.input), self.effects.redact(&mut output));
        if let Value::Object(output) = output {
            record.output = output;
        }
        record.altered = record.altered.or(in_output.then_some(Alteration::Masked));
        let mut in_words = false;
        let of_error = record.error.iter_mut().map(|error| &mut error.message);
        for text in record.note.iter_mut().chain(&mut record.title).chain(of_error) {
            let masked = self.redact_text(text.clone());
            in_words |= std::mem::replace(text, masked) != *text;
        }
        for value in record.captured.values_mut() {
            in_words |= value.take_if(|text| self.redact_text(text.clone()) != *text).is_some();
        }
        for mut cookie in std::mem::take(&mut record.cookies) {
            for text in [&mut cookie.name, &mut cookie.origin] {
                let masked = self.redact_text(text.clone());
                in_words |= std::mem::replace(text, masked) != *text;
            }
            record.cookies.insert(cookie);
        }
        in_input || in_output || in_words
    }

    pub(super) fn redact_text(&self, text: String) -> String {
        let mut value = Value::String(text);
        self.effects.redact(&mut value);
        crate::text_of(&value)
    }

    pub(super) fn redact_error(&self, error: Error) -> Error {
        let message = shorten(&self.redact_text(error.message), 2_000);
        Error { message, hint: error.hint.map(|hint| self.redact_text(hint)), code: error.code }
    }
}

impl Step<'_> {
    fn blank_record(&self) -> BlockRun {
        let block = self.frame.instance.flow.block(self.index);
        let kind = if matches!(self.node().action(), Action::Flow { .. }) { "flow" } else { &block.kind };
        BlockRun {
            id: block.id.clone(),
            within: self.frame.within.clone(),
            kind: kind.to_owned(),
            title: block.title.clone(),
            status: Status::Running,
            note: None,
            input: Value::Null,
            output: Map::new(),
            error: None,
            time_ms: 0,
            reused: false,
            captured: BTreeMap::new(),
            cookies: BTreeSet::new(),
            may_have_changed_data: None,
            altered: None,
            digest: self.node().digest.clone(),
        }
    }
}

fn reaches_outside(action: &Action) -> bool {
    matches!(action, Action::Request(_) | Action::Poll { .. } | Action::Tool { .. } | Action::WriteFile { .. })
        || matches!(action, Action::Ask { .. } | Action::Approve { .. } | Action::ShowAndWait { .. })
}

pub(super) fn status_of(error: &Error) -> Status {
    if error.code == Code::Cancelled { Status::Cancelled } else { Status::Failed }
}
