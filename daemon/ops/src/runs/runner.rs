//! What all iterations of a run share.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use echolot_history::HistoryBatch;
use echolot_pipeline::{Pipeline, ScriptRunState};
use echolot_proto::send::Pair;
use echolot_request::{Captures, Scope};
use serde_json::{Map, Value};

use super::selection::RunSelection;

/// One run of saved requests, with what each of its iterations starts from.
pub struct RequestRunner<'a> {
    pub pipeline: Pipeline,
    /// The exchanges that are yet to be written to history.
    pub batch: Arc<HistoryBatch>,
    pub scope: Scope,
    /// Where captures go beside the run's own scope.
    pub capture_store: &'a Mutex<Captures>,
    pub options: RunOptions,
}

impl<'a> RequestRunner<'a> {
    /// Prepares a run. Its requests share one connection to each MCP server, and so its state.
    pub fn new(mut pipeline: Pipeline, scope: Scope, capture_store: &'a Mutex<Captures>, options: RunOptions) -> Self {
        let batch = Arc::new(HistoryBatch::new(pipeline.authority().history.clone()));
        pipeline.batch = Some(batch.clone());
        pipeline.own_connections = Some(Arc::default());
        pipeline.enforces_spec = true;
        Self { pipeline, batch, scope, capture_store, options }
    }
}

/// How often and how hard a run tries.
pub struct RunOptions {
    /// Whether the first failure ends the run.
    pub bail: bool,
    /// The rows of the data file, as variables.
    pub rows: Vec<Vec<Pair>>,
    /// The same rows, as scripts get them.
    pub values: Vec<Map<String, Value>>,
    pub iterations: u32,
    pub concurrency: u32,
    pub retries: u32,
}

impl RunOptions {
    /// Returns the options of an agent's run, which has one iteration, since a question about a run shows only one.
    pub fn once(bail: bool) -> Self {
        Self { bail, rows: Vec::new(), values: Vec::new(), iterations: 1, concurrency: 1, retries: 0 }
    }

    /// Returns the run's scope with an iteration's row of the data.
    pub fn scope_of_iteration(&self, of_run: &Scope, index: u32) -> Scope {
        let mut scope = of_run.clone();
        if let Some(row) = self.row_of(index) {
            scope.add_row(&self.rows[row]);
        }
        scope
    }

    /// Returns what the scripts of an iteration know of it when it begins.
    pub fn script_state(&self, index: u32) -> ScriptRunState {
        let row = self.row_of(index).and_then(|row| self.values.get(row)).cloned().unwrap_or_default();
        ScriptRunState { iteration: index, iterations: self.iterations, row, ..ScriptRunState::default() }
    }

    /// Returns the row for an iteration, if there is data. With more iterations than rows, the rows start over.
    fn row_of(&self, iteration: u32) -> Option<usize> {
        (iteration as usize).checked_rem(self.rows.len())
    }
}

/// How far a run has come, which its iterations decide together.
pub struct RunProgress {
    pub selection: RunSelection,
    next_iteration: AtomicU32,
    has_ended: AtomicBool,
}

impl RunProgress {
    pub fn new(selection: RunSelection) -> Self {
        Self { selection, next_iteration: AtomicU32::new(0), has_ended: AtomicBool::new(false) }
    }

    /// Returns the index of an iteration that nobody has taken. It may lie past the last one.
    pub fn take_iteration(&self) -> u32 {
        self.next_iteration.fetch_add(1, Ordering::Relaxed)
    }

    pub fn iterations_taken(&self) -> u32 {
        self.next_iteration.load(Ordering::Relaxed)
    }

    /// Ends the run early, so that all further requests are skipped.
    pub fn end(&self) {
        self.has_ended.store(true, Ordering::Relaxed);
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Relaxed)
    }
}
