//! Keeps a rerun from repeating a change that it does not name.

use std::collections::{BTreeMap, BTreeSet};

use echolot_proto::flow::{BlockRun, Journal, RunSummary, Status};
use echolot_proto::{Code, Error, Result};

use super::SENDING_KINDS;
use super::keys::{node_of, path_of};
use super::request::RerunRequest;
use crate::JournalStore;

/// How many block runs an error names one by one.
const MAX_LISTED: usize = 6;

/// The block runs that may have changed data, by key, each with the latest run in which it did.
pub(super) type DataChanges = BTreeMap<String, String>;

/// Gathers the changes of the run in `journal` and of its `relatives`, which are listed with the latest first.
pub(super) fn changes_so_far(
    runs: &JournalStore,
    journal: &Journal,
    relatives: &[RunSummary],
    rerun: &RerunRequest,
) -> Result<DataChanges> {
    if let Some(running) = relatives.iter().find(|relative| relative.status == Status::Running) {
        let message = format!("The rerun {} of the same run is still going.", running.id);
        return Err(Error::new(Code::Conflict, message).hint("Wait for its end."));
    }
    let (later, earlier): (Vec<_>, Vec<_>) =
        relatives.iter().rev().partition(|relative| relative.started > journal.summary.started);
    let mut changes = DataChanges::new();
    for relative in earlier {
        note_changes(&mut changes, &runs.read(&relative.id)?, rerun);
    }
    note_changes(&mut changes, journal, rerun);
    for relative in later {
        note_changes(&mut changes, &runs.read(&relative.id)?, rerun);
    }
    Ok(changes)
}

/// Adds what a run changed, and what it knew of runs before it, whose journals may be gone.
fn note_changes(changes: &mut DataChanges, journal: &Journal, rerun: &RerunRequest) {
    for (key, run) in &journal.earlier_changes {
        changes.entry(key.clone()).or_insert_with(|| run.clone());
    }
    for block in journal.blocks.iter().filter(|block| may_have_changed_data(block, rerun)) {
        if !block.reused || !changes.contains_key(&block.key()) {
            changes.insert(block.key(), journal.summary.id.clone());
        }
    }
}

/// Whether a block run may have changed data. A journal does not say so of a block that never ended, nor does one that
/// version 1 wrote. Such a block is taken to have changed data unless it can only read.
fn may_have_changed_data(block: &BlockRun, rerun: &RerunRequest) -> bool {
    if let Some(recorded) = block.may_have_changed_data {
        return recorded;
    }
    if !SENDING_KINDS.contains(&block.kind.as_str()) {
        return false;
    }
    let callee = node_of(rerun.library, &block.key()).and_then(|node| node.action().callee());
    callee.is_none_or(rerun.can_change_data)
}

/// Fails if there is anything in `repeated`, the changes that the rerun of `run` would make again without naming them.
pub(super) fn refuse_repeats(repeated: &DataChanges, run: &str, rerun: &RerunRequest) -> Result<()> {
    if repeated.is_empty() {
        return Ok(());
    }
    // Under a new id, the same request would pass for one that was never sent.
    if let Some((key, changed_in)) = repeated.iter().find(|(key, _)| node_of(rerun.library, key).is_none()) {
        let message = format!("The flow no longer has the block `{key}`, which may have changed data in {changed_in}.");
        return Err(Error::new(Code::Conflict, message).hint("Give the block its id back, or start a new run."));
    }
    let mut listed: Vec<_> = repeated.keys().take(MAX_LISTED).map(|key| format!("`{key}`")).collect();
    let mut names: BTreeSet<_> = repeated.keys().cloned().collect();
    if repeated.len() > MAX_LISTED {
        listed.push(format!("and {} more", repeated.len() - MAX_LISTED));
        names = repeated.keys().map(|key| path_of(key).join("/")).collect();
    }
    let message = format!(
        "Nothing was sent. The rerun would repeat a change that was answered or may have been carried out: {}.",
        listed.join(", ")
    );
    let other_run = repeated.values().filter(|changed_in| *changed_in != run).max();
    let elsewhere = other_run.map(|other| format!("The related run {other} sent it, so look at that one. "));
    let hint = format!(
        "{}Check on the server first. Only to make the change once more, add {}.",
        elsewhere.unwrap_or_default(),
        (rerun.how_to_name)(&Vec::from_iter(names))
    );
    Err(Error::new(Code::Conflict, message).hint(hint))
}
