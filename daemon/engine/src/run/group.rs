//! Steps that end close together are stored together, and none is reported before it is in history.

use std::sync::Arc;
use std::time::Duration;

use echolot_history::Batch;
use echolot_proto::run::RunStep;
use tokio::sync::mpsc;

use super::Runner;
use crate::send::missing_from_history;

pub(super) const MAX_STEPS: usize = 16;
const MAX_WAIT: Duration = Duration::from_millis(10);
const SWEEP_INTERVAL: Duration = Duration::from_millis(100);

impl Runner<'_> {
    /// `None` after the last.
    pub(super) async fn next_group(
        &self,
        finished: &mut mpsc::Receiver<RunStep>,
        batch: &Arc<Batch>,
    ) -> Option<Vec<RunStep>> {
        let mut steps = vec![finished.recv().await?];
        let filling = async {
            while steps.len() < MAX_STEPS
                && let Some(step) = finished.recv().await
            {
                steps.push(step);
            }
        };
        let _ = tokio::time::timeout(MAX_WAIT, filling).await;

        self.write(batch).await;
        for response in steps.iter_mut().filter_map(|step| step.response.as_mut()) {
            if let Some(cause) = response.handle.as_deref().and_then(|handle| batch.take_loss(handle)) {
                response.handle = None;
                response.warnings.push(missing_from_history(&cause));
            }
            if self.sender.is_person() {
                response.warnings.extend(self.engine.history.take_warnings());
            }
        }
        Some(steps)
    }

    /// Stores what no group comes for in time, as before a retry or while nobody reads the output. It never ends.
    pub(super) async fn sweep(&self, batch: &Arc<Batch>) {
        loop {
            tokio::time::sleep(SWEEP_INTERVAL).await;
            if !batch.is_empty() {
                self.write(batch).await;
            }
        }
    }

    /// On another thread, so that the run goes on, and a busy database adds nothing to a response's time.
    async fn write(&self, batch: &Arc<Batch>) {
        let batch = batch.clone();
        let _ = tokio::task::spawn_blocking(move || batch.write()).await;
        self.engine.note_change();
    }
}
