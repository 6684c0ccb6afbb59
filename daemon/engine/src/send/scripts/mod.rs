//! A send with its scripts: they run before the gate sees the request, and before history sees the response.

mod files;
mod host;
mod report;
mod request;
mod stage;
mod traces;
mod variables;

use std::collections::BTreeSet;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use echolot_proto::Result;
use echolot_script::Next;
use serde_json::{Map, Value};

pub(crate) use files::{Scripts, all_files, assigned_names, digest, read};
pub(crate) use traces::split_user;

use super::{Draft, Sent, deliver};
use crate::Engine;
use crate::captures::Captures;
use crate::gate::{Sender, only_reads};
use crate::scope::Scope;
use stage::Stage;

/// What a run and its scripts tell each other.
#[derive(Clone, Default)]
pub(crate) struct Cues {
    /// From 0.
    pub iteration: u32,
    pub iterations: u32,
    /// The data file's row, with its numbers as numbers.
    pub row: Map<String, Value>,
    /// The latest `setNextRequest`.
    pub next: Option<Next>,
    /// Scripts have sent more than a read during the latest send, or made its request more than one.
    pub may_have_changed_data: bool,
    /// The variables that scripts have given another value.
    pub changed: BTreeSet<String>,
    /// The variables that the latest send has captured or that its scripts have set, be it to the value that they had.
    pub renewed: BTreeSet<String>,
    /// Set in a flow. It counts the requests and calls other than reads that were answered or may have arrived.
    pub changes_sent: Option<Arc<AtomicUsize>>,
}

pub(super) async fn send(
    engine: &Engine,
    sender: Sender<'_>,
    scope: &mut Scope,
    draft: &Draft,
    kept: &Mutex<Captures>,
) -> Result<Sent> {
    // No script has an effect for a request that could never go out.
    draft.ensure_supported()?;
    scope.open_keyring();
    sender.permit_scripts(scope, draft).await?;
    let mut stage = Stage::new(engine, sender, scope, draft);
    let sent = perform(&mut stage).await;
    stage.keep(kept);
    stage.record_sends();
    stage.conclude(sent)
}

async fn perform(stage: &mut Stage<'_>) -> Result<Sent> {
    let (engine, sender) = (stage.engine, stage.sender);
    let draft = stage.run_pre_scripts().await?;
    stage.record_sends();
    stage.scope.cues.may_have_changed_data |= draft.scripts.written.is_some() && !only_reads(stage.scope, &draft);
    let arrival = deliver(engine, sender, stage.scope, &draft).await?;
    let before_tests = stage.scope.clone();
    stage.run_test_scripts(&arrival).await;
    arrival.record(engine, sender, &before_tests, &draft)
}
