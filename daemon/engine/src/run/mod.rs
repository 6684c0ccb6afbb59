//! Saved requests in order, once or for each row of a data file.

mod dry;
mod forecast;
mod group;
mod iteration;
mod order;
mod plan;
mod retry;
mod selection;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use echolot_history::Batch;
use echolot_proto::Result;
use echolot_proto::run::{RunStep, RunSummary};
use echolot_proto::send::Pair;
use futures_util::future::{join, join_all};
use serde_json::{Map, Value};
use tokio::sync::mpsc;

use crate::Engine;
use crate::captures::Captures;
use crate::gate::Sender;
use crate::scope::Scope;
pub(crate) use dry::dry_run;
use iteration::Iteration;
pub(crate) use selection::Selection;

pub(crate) struct Runner<'a> {
    pub engine: &'a Engine,
    pub sender: Sender<'a>,
    pub scope: Scope,
    /// Where captures go beside the run's own scope.
    pub kept: &'a Mutex<Captures>,
    pub pace: Pace,
}

/// How often and how hard a run tries.
pub(crate) struct Pace {
    pub bail: bool,
    pub rows: Vec<Vec<Pair>>,
    /// The same rows, as scripts get them.
    pub values: Vec<Map<String, Value>>,
    pub iterations: u32,
    pub concurrency: u32,
    pub retries: u32,
}

impl Pace {
    /// An agent's, since a question about a run shows one pass.
    pub fn once(bail: bool) -> Self {
        Self { bail, rows: Vec::new(), values: Vec::new(), iterations: 1, concurrency: 1, retries: 0 }
    }

    /// With the iteration's number and its row of the data.
    fn scope_of_iteration(&self, of_run: &Scope, index: u32) -> Scope {
        let mut scope = of_run.clone();
        scope.cues.iteration = index;
        scope.cues.iterations = self.iterations;
        if !self.rows.is_empty() {
            let row = index as usize % self.rows.len();
            scope.add_row(&self.rows[row]);
            scope.cues.row = self.values.get(row).cloned().unwrap_or_default();
        }
        scope
    }
}

/// What the iterations of a run share.
struct Course {
    selection: Selection,
    next_iteration: AtomicU32,
    has_ended: AtomicBool,
}

impl Runner<'_> {
    /// The requests of a run share one connection to each MCP server, and so its state.
    pub async fn run<Reported: Future<Output = ()>>(
        &mut self,
        selection: Selection,
        report: impl FnMut(RunStep) -> Reported,
    ) -> Result<RunSummary> {
        let held = self.scope.held.insert(Arc::default()).clone();
        let summary = self.run_in_order(selection, report).await;
        held.close(|_| true).await;
        summary
    }

    async fn run_in_order<Reported: Future<Output = ()>>(
        &mut self,
        mut selection: Selection,
        mut report: impl FnMut(RunStep) -> Reported,
    ) -> Result<RunSummary> {
        if !self.engine.history.is_ready() {
            let history = self.engine.history.clone();
            tokio::task::spawn_blocking(move || history.open_ahead());
        }
        if !self.sender.is_person() {
            self.ask_ahead(&mut selection.drafts).await?;
        }

        let batch = self.scope.batch.insert(Arc::new(Batch::new(self.engine.history.clone()))).clone();
        let (next_iteration, has_ended) = Default::default();
        let course = Course { selection, next_iteration, has_ended };
        let (started, mut summary) = (Instant::now(), RunSummary::default());
        let (steps, mut finished) = mpsc::channel(2 * group::MAX_STEPS);
        let lanes: Vec<_> = (0..self.pace.concurrency).map(|_| self.run_lane(&course, steps.clone())).collect();
        drop(steps);
        let reporting = async {
            while let Some(steps) = self.next_group(&mut finished, &batch).await {
                for step in steps {
                    summary.count(&step);
                    report(step).await;
                }
            }
        };
        tokio::select! {
            _ = join(join_all(lanes), reporting) => {}
            () = self.sweep(&batch) => {}
        }
        let never_begun = self.pace.iterations.saturating_sub(course.next_iteration.into_inner());
        summary.skipped += never_begun as usize * course.selection.requests.len();
        summary.warnings.extend(course.selection.left_out_warning(&self.scope));
        summary.ok = summary.failed == 0 && summary.passed > 0 && !course.has_ended.into_inner();
        summary.time_ms = started.elapsed().as_millis() as u64;
        Ok(summary)
    }

    /// Takes one iteration after another, for as long as there are any.
    async fn run_lane(&self, course: &Course, steps: mpsc::Sender<RunStep>) {
        let mut captures = self.scope.captures.clone();
        while !course.has_ended.load(Relaxed) {
            let index = course.next_iteration.fetch_add(1, Relaxed);
            if index >= self.pace.iterations {
                return;
            }
            let left = Iteration::new(self, index, captures.clone()).run(course, &steps).await;
            // Postman's scripts count on this. Side by side, it would be chance which iteration sees what.
            if self.pace.concurrency == 1 {
                captures.keep(&left.all().filter(|it| it.scripted.is_some()).cloned().collect::<Vec<_>>());
            }
        }
    }
}
