//! Runs the scripts of one send in order.

use echolot_proto::{Code, Error, Result};
use echolot_request::{Draft, is_requests_own};
use echolot_script::{SandboxLimits, Script, ScriptInput, ScriptOutcome, ScriptSession};
use serde_json::json;

use super::host::RunningScript;
use super::report::{add_failure, add_output, not_sent};
use super::request;
use super::stage::ScriptStage;
use crate::record::RawResponse;

/// Returns the request that is to be sent.
pub async fn run_pre_scripts(stage: &mut ScriptStage<'_>) -> Result<Draft> {
    let (written, mut draft) = (stage.draft, stage.draft.clone());
    for script in &written.scripts.pre {
        let scene = scene(stage, "prerequest", request::as_written(&draft.request));
        let outcome = run(stage, script, &scene).await?;
        if let Some(denial) = stage.denial.take() {
            return Err(denial);
        }
        if let Some(stop) = &outcome.stop {
            return Err(not_sent(stage, script, stop));
        }
        if outcome.skips_request {
            return Err(Error::new(Code::Skipped, format!("{} skipped this request.", script.file)));
        }
        let Some(left) = outcome.request else { continue };
        let before = draft.request.clone();
        request::change(&mut draft, left, is_requests_own(script))
            .map_err(|error| Error { message: format!("{}: {}", script.file, error.message), ..error })?;
        stage.account_for(&mut draft, &before, script);
    }
    draft.scripts.secrets.extend_from_slice(stage.traces.read());
    Ok(draft)
}

/// A test script that fails is a failed check, and the others still run.
pub async fn run_test_scripts(stage: &mut ScriptStage<'_>, response: &RawResponse) {
    stage.scope.captures.keep(&response.captured);
    stage.changes.extend(response.captured.iter().cloned());
    let scripts = &stage.draft.scripts.test;
    if scripts.is_empty() || response.stopped.is_some() {
        return;
    }
    stage.traces.note_shown(response.request.secrets.iter().cloned());
    stage.answer = Some((response.raw.clone(), response.last.outgoing.url.clone()));
    let mut scene = scene(stage, "test", request::as_sent(&response.request.outgoing));
    scene.response = Some(stage.show(response));
    for script in scripts {
        match run(stage, script, &scene).await {
            Ok(ScriptOutcome { stop: None, .. }) => {}
            Ok(ScriptOutcome { stop: Some(stop), .. }) => {
                add_failure(stage, script, &stop.to_string(), stop.at.as_ref())
            }
            Err(error) => add_failure(stage, script, &error.message, None),
        }
    }
}

async fn run(stage: &mut ScriptStage<'_>, script: &Script, scene: &ScriptInput) -> Result<ScriptOutcome> {
    let mut session = stage.session.take().unwrap_or_else(|| ScriptSession::new(SandboxLimits::DEFAULT));
    let (cancel, mut host) = (stage.pipeline.actor.cancellation().clone(), RunningScript { stage, script });
    let outcome = cancel.run_until_cancelled(session.run(script, scene, &mut host)).await;
    stage.session = Some(session);
    let mut outcome = outcome.ok_or_else(|| Error::new(Code::Cancelled, "The call was cancelled."))??;
    add_output(stage, script, &outcome);
    stage.pipeline.script_state.next = outcome.next.take().or(stage.pipeline.script_state.next.take());
    Ok(outcome)
}

fn scene(stage: &ScriptStage<'_>, event: &str, request: echolot_script::ScriptRequest) -> ScriptInput {
    let scope = &stage.scope;
    let draft = stage.draft;
    let folders = draft.folders.iter().skip(1).map(|folder| {
        let slug = folder.value.directory.rsplit('/').next().unwrap_or_default();
        folder.value.name.clone().unwrap_or_else(|| slug.to_owned())
    });
    ScriptInput {
        info: json!({
            "eventName": event,
            "iteration":  stage.pipeline.script_state.iteration,
            "iterationCount":  stage.pipeline.script_state.iterations.max(1),
            "requestName": draft.request.name,
            "requestId": draft.path,
        }),
        location: folders.chain([draft.request.name.clone()]).collect(),
        environment: scope.environment.as_ref().map(|environment| environment.name.clone()),
        request,
        response: None,
        may_eval: stage.pipeline.actor.is_person(),
    }
}
