//! Runs the scripts of one request on a thread, and answers their calls meanwhile.

use std::time::Duration;

use echolot_proto::{Error, Result};
use echolot_sandbox::{SandboxFault, SandboxLimits};
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use crate::run::ScriptRun;
use crate::worker::{QueuedScript, ScriptWorker, WorkerEvent};
use crate::{Script, ScriptHost, ScriptInput, ScriptOutcome, ScriptStop};

/// How long past its time limit a script is waited for. QuickJS looks at the clock between steps, and one step, such
/// as a sort, can be long.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

/// Runs scripts that share their global variables. Its thread starts with the first of them.
pub struct ScriptSession {
    limits: SandboxLimits,
    worker: Option<ScriptWorker>,
}

impl ScriptSession {
    pub fn new(limits: SandboxLimits) -> Self {
        Self { limits, worker: None }
    }

    /// Runs a script to its end. Dropping the future stops the script. An error is one of the system, and a script's
    /// own is in the outcome.
    pub async fn run(
        &mut self,
        script: &Script,
        input: &ScriptInput,
        host: &mut impl ScriptHost,
    ) -> Result<ScriptOutcome> {
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => ScriptWorker::start(self.limits).map_err(|cause| Error::io("start a thread for scripts", cause))?,
        };
        let queued = QueuedScript { script: script.clone(), input: json!(input) };
        worker.scripts.send(queued).map_err(|_| thread_has_ended())?;

        let mut run = ScriptRun::default();
        let mut deadline = Instant::now() + self.limits.time + GRACE_PERIOD;
        let ended = loop {
            match timeout_at(deadline, worker.events.recv()).await {
                Err(_) => break Err(SandboxFault::Time(self.limits.time)),
                Ok(None) => return Err(thread_has_ended()),
                Ok(Some(WorkerEvent::Ended(ended))) => break ended,
                Ok(Some(WorkerEvent::Call(call, reply))) => {
                    let asked = Instant::now();
                    let _ = reply.send(run.answer(call, host).await);
                    deadline += asked.elapsed();
                }
            }
        };
        // After any other fault the sandbox may be half way through something, so the next script gets a new one.
        if matches!(ended, Ok(_) | Err(SandboxFault::Thrown(_))) {
            self.worker = Some(worker);
        }
        let mut outcome = run.outcome;
        match ended {
            Ok(request) => outcome.request = request,
            Err(_) if outcome.skips_request => {}
            Err(fault) => outcome.stop = Some(ScriptStop::of(fault, script)),
        }
        Ok(outcome)
    }
}

fn thread_has_ended() -> Error {
    Error::internal("the thread of a script ended early")
}
