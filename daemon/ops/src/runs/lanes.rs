//! Runs the iterations, side by side if that is wanted, and reports their steps.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use echolot_policy::Actor;
use echolot_proto::Result;
use echolot_proto::run::{RunStep, RunSummary};
use futures_util::future::{join, join_all};
use tokio::sync::mpsc;

use super::group::{MAX_STEPS, next_group, sweep};
use super::iteration::Iteration;
use super::question::ask_ahead;
use super::runner::{RunProgress, Runner};
use super::selection::Selection;

impl Runner<'_> {
    pub async fn run<Reported: Future<Output = ()>>(
        &self,
        selection: Selection,
        report: impl FnMut(RunStep) -> Reported,
    ) -> Result<RunSummary> {
        let summary = self.run_in_order(selection, report).await;
        if let Some(connections) = &self.pipeline.own_connections {
            connections.close(|_| true).await;
        }
        summary
    }

    async fn run_in_order<Reported: Future<Output = ()>>(
        &self,
        mut selection: Selection,
        mut report: impl FnMut(RunStep) -> Reported,
    ) -> Result<RunSummary> {
        if !self.pipeline.authority().history.database().is_ready() {
            let authority = self.pipeline.services.authority.clone();
            tokio::task::spawn_blocking(move || {
                authority.trust.database().open_ahead();
                authority.history.database().open_ahead();
            });
        }
        if let Actor::Agent(call) = &self.pipeline.actor {
            ask_ahead(self, call, &mut selection.drafts).await?;
        }

        let (next_iteration, has_ended) = Default::default();
        let course = RunProgress { selection, next_iteration, has_ended };
        let (started, mut summary) = (Instant::now(), RunSummary::default());
        let (steps, mut finished) = mpsc::channel(2 * MAX_STEPS);
        let lanes: Vec<_> = (0..self.pace.concurrency).map(|_| self.run_lane(&course, steps.clone())).collect();
        drop(steps);
        let reporting = async {
            while let Some(steps) = next_group(self, &mut finished).await {
                for step in steps {
                    summary.count(&step);
                    report(step).await;
                }
            }
        };
        tokio::select! {
            _ = join(join_all(lanes), reporting) => {}
            () = sweep(self) => {}
        }
        let never_begun = self.pace.iterations.saturating_sub(course.next_iteration.into_inner());
        summary.skipped += never_begun as usize * course.selection.requests.len();
        summary.warnings.extend(course.selection.left_out_warning(&self.scope));
        summary.ok = summary.failed == 0 && summary.passed > 0 && !course.has_ended.into_inner();
        summary.time_ms = started.elapsed().as_millis() as u64;
        Ok(summary)
    }

    /// Takes one iteration after another, for as long as there are any.
    async fn run_lane(&self, course: &RunProgress, steps: mpsc::Sender<RunStep>) {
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
