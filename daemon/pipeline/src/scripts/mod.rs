//! A send with its scripts: they run before the gate sees the request, and before history sees the response.

mod host;
mod report;
mod request;
mod runner;
mod stage;
mod traces;
mod variables;

use std::sync::Mutex;

use echolot_proto::Result;
use echolot_request::{Captures, Draft, Scope, only_reads};

use crate::pipeline::Pipeline;
use crate::protocol::deliver;
use crate::sent::Sent;
use report::conclude;
use runner::{run_pre_scripts, run_test_scripts};
use stage::ScriptStage;

pub async fn send_with_scripts(
    pipeline: &mut Pipeline,
    scope: &mut Scope,
    draft: &Draft,
    kept: &Mutex<Captures>,
) -> Result<Sent> {
    // No script has an effect for a request that could never go out.
    draft.ensure_supported()?;
    scope.open_keyring();
    pipeline.actor.permit_scripts(scope, draft).await?;
    let mut stage = ScriptStage::new(pipeline, scope, draft);
    let sent = perform(&mut stage).await;
    stage.keep(kept);
    stage.record_sends();
    conclude(stage, sent)
}

async fn perform(stage: &mut ScriptStage<'_>) -> Result<Sent> {
    let draft = run_pre_scripts(stage).await?;
    stage.record_sends();
    stage.pipeline.script_state.may_have_changed_data |=
        draft.scripts.written.is_some() && !only_reads(stage.scope, &draft);
    let response = deliver(stage.pipeline, stage.scope, &draft).await?;
    let before_tests = stage.scope.clone();
    run_test_scripts(stage, &response).await;
    response.record(stage.pipeline, &before_tests, &draft)
}
