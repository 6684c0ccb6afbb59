//! What all iterations of a run share.

use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex};

use echolot_history::Batch;
use echolot_pipeline::{Pipeline, ScriptRunState};
use echolot_proto::send::Pair;
use echolot_request::{Captures, Scope};
use serde_json::{Map, Value};

use super::selection::Selection;

pub struct Runner<'a> {
    pub pipeline: Pipeline,
    pub batch: Arc<Batch>,
    pub scope: Scope,
    /// Where captures go beside the run's own scope.
    pub kept: &'a Mutex<Captures>,
    pub pace: RunOptions,
}

impl<'a> Runner<'a> {
    /// The requests of a run share one connection to each MCP server, and so its state.
    pub fn new(mut pipeline: Pipeline, scope: Scope, kept: &'a Mutex<Captures>, pace: RunOptions) -> Self {
        let batch = Arc::new(Batch::new(pipeline.authority().history.clone()));
        pipeline.batch = Some(batch.clone());
        pipeline.own_connections = Some(Arc::default());
        pipeline.enforces_spec = true;
        Self { pipeline, batch, scope, kept, pace }
    }
}

/// How often and how hard a run tries.
pub struct RunOptions {
    pub bail: bool,
    pub rows: Vec<Vec<Pair>>,
    /// The same rows, as scripts get them.
    pub values: Vec<Map<String, Value>>,
    pub iterations: u32,
    pub concurrency: u32,
    pub retries: u32,
}

impl RunOptions {
    /// An agent's, since a question about a run shows one pass.
    pub fn once(bail: bool) -> Self {
        Self { bail, rows: Vec::new(), values: Vec::new(), iterations: 1, concurrency: 1, retries: 0 }
    }

    /// The run's scope with an iteration's row of the data.
    pub fn scope_of_iteration(&self, of_run: &Scope, index: u32) -> Scope {
        let mut scope = of_run.clone();
        if let Some(row) = self.row_of(index) {
            scope.add_row(&self.rows[row]);
        }
        scope
    }

    /// What the scripts of an iteration know of it when it begins.
    pub fn script_state(&self, index: u32) -> ScriptRunState {
        let row = self.row_of(index).and_then(|row| self.values.get(row)).cloned().unwrap_or_default();
        ScriptRunState { iteration: index, iterations: self.iterations, row, ..ScriptRunState::default() }
    }

    fn row_of(&self, iteration: u32) -> Option<usize> {
        (iteration as usize).checked_rem(self.rows.len())
    }
}

/// What the iterations of a run share.
pub struct RunProgress {
    pub selection: Selection,
    pub next_iteration: AtomicU32,
    pub has_ended: AtomicBool,
}
