//! Steps that end close together are stored together, and none is reported before it is in history.

use std::time::Duration;

use echolot_common::spawn_blocking_in_span;
use echolot_pipeline::missing_from_history;
use echolot_proto::run::RunStep;
use tokio::sync::mpsc;

use super::runner::RequestRunner;

/// The most steps in one group.
pub const MAX_STEPS: usize = 16;

/// How long the first step of a group waits for more.
const MAX_WAIT: Duration = Duration::from_millis(10);

const SWEEP_INTERVAL: Duration = Duration::from_millis(100);

/// Waits for the next steps to end, and stores them. Returns `None` after the last.
pub async fn next_group(runner: &RequestRunner<'_>, finished: &mut mpsc::Receiver<RunStep>) -> Option<Vec<RunStep>> {
    let mut steps = vec![finished.recv().await?];
    let filling = async {
        while steps.len() < MAX_STEPS
            && let Some(step) = finished.recv().await
        {
            steps.push(step);
        }
    };
    let _ = tokio::time::timeout(MAX_WAIT, filling).await;

    write_batch(runner).await;
    for response in steps.iter_mut().filter_map(|step| step.response.as_mut()) {
        if let Some(cause) = response.handle.as_deref().and_then(|handle| runner.batch.take_loss(handle)) {
            response.handle = None;
            response.warnings.push(missing_from_history(&cause));
        }
        if runner.pipeline.actor.is_person() {
            response.warnings.extend(runner.pipeline.authority().take_database_warnings());
        }
    }
    Some(steps)
}

/// Stores what no group comes for in time, as before a retry or while nobody reads the output. It never ends.
pub async fn sweep(runner: &RequestRunner<'_>) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        if !runner.batch.is_empty() {
            write_batch(runner).await;
        }
    }
}

/// Stores the batch on another thread, so that the run goes on, and a busy database adds nothing to a response's time.
async fn write_batch(runner: &RequestRunner<'_>) {
    let batch = runner.batch.clone();
    let _ = spawn_blocking_in_span(move || batch.write()).await;
    runner.pipeline.authority().note_change();
}
