//! Runs the iterations, side by side if that is wanted, and reports their steps.

use std::time::Instant;

use echolot_common::spawn_blocking_in_span;
use echolot_policy::Actor;
use echolot_proto::Result;
use echolot_proto::run::{RunStep, RunSummary};
use futures_util::future::{join, join_all};
use tokio::sync::mpsc;

use super::group::{MAX_STEPS, next_group, sweep};
use super::iteration::RunIteration;
use super::question::ask_ahead;
use super::runner::{RequestRunner, RunProgress};
use super::selection::RunSelection;

/// Carries out a run, for a command or a tool. `report` gets each step once that is in history.
pub async fn run_selection<Reporting: Future<Output = ()>>(
    runner: &RequestRunner<'_>,
    selection: RunSelection,
    report: impl FnMut(RunStep) -> Reporting,
) -> Result<RunSummary> {
    let summary = run_iterations(runner, selection, report).await;
    if let Some(connections) = &runner.pipeline.own_connections {
        connections.close(|_| true).await;
    }
    summary
}

async fn run_iterations<Reporting: Future<Output = ()>>(
    runner: &RequestRunner<'_>,
    mut selection: RunSelection,
    mut report: impl FnMut(RunStep) -> Reporting,
) -> Result<RunSummary> {
    open_databases_ahead(runner);
    // A question shows one iteration without data. In any other run, each request asks when its turn comes.
    if let Actor::Agent(call) = &runner.pipeline.actor
        && runner.options.iterations == 1
        && runner.options.rows.is_empty()
    {
        ask_ahead(runner, call, &mut selection.drafts).await?;
    }

    let progress = RunProgress::new(selection);
    let started = Instant::now();
    let mut summary = RunSummary::default();
    let (steps, mut finished) = mpsc::channel(2 * MAX_STEPS);
    let workers: Vec<_> =
        (0..runner.options.concurrency).map(|_| run_worker(runner, &progress, steps.clone())).collect();
    // The channel is to close when the last worker ends.
    drop(steps);
    let reporting = async {
        while let Some(group) = next_group(runner, &mut finished).await {
            for step in group {
                summary.count(&step);
                report(step).await;
            }
        }
    };
    tokio::select! {
        _ = join(join_all(workers), reporting) => {}
        () = sweep(runner) => {}
    }

    let never_begun = runner.options.iterations.saturating_sub(progress.iterations_taken());
    summary.skipped += never_begun as usize * progress.selection.requests.len();
    summary.warnings.extend(progress.selection.left_out_warning(&runner.scope));
    summary.ok = summary.failed == 0 && summary.passed > 0 && !progress.has_ended();
    summary.time_ms = started.elapsed().as_millis() as u64;
    Ok(summary)
}

/// Opens the databases on another thread, while the first request is under way.
fn open_databases_ahead(runner: &RequestRunner<'_>) {
    if runner.pipeline.authority().history.database().is_ready() {
        return;
    }
    let authority = runner.pipeline.services.authority.clone();
    spawn_blocking_in_span(move || {
        authority.trust.database().open_ahead();
        authority.history.database().open_ahead();
    });
}

/// Takes one iteration after another, for as long as there are any.
async fn run_worker(runner: &RequestRunner<'_>, progress: &RunProgress, steps: mpsc::Sender<RunStep>) {
    let mut captures = runner.scope.captures.clone();
    while !progress.has_ended() {
        let index = progress.take_iteration();
        if index >= runner.options.iterations {
            return;
        }
        let at_end = RunIteration::new(runner, index, captures.clone()).run(progress, &steps).await;
        // Postman's scripts count on what they set to reach the next iteration. Side by side, it would be chance which
        // iteration sees what.
        if runner.options.concurrency == 1 {
            let scripted: Vec<_> = at_end.all().filter(|captured| captured.scripted.is_some()).cloned().collect();
            captures.keep(&scripted);
        }
    }
}
