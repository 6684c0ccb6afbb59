//! Tells a workspace that has moved from a copy, and from one that is new.

use std::sync::Arc;

use echolot_proto::Result;
use echolot_workspace::{MANIFEST, Root, Workspace};

use super::last_seen::{FolderIdentity, LastSeen};
use crate::engine::Engine;

/// Finds where a workspace has moved from, if it has. `last` is what was seen at its present path before.
pub fn previous_folder(
    engine: &Arc<Engine>,
    workspace: &Workspace,
    now: &LastSeen,
    last: Option<&LastSeen>,
) -> Result<Option<PreviousFolder>> {
    let by_id = |last_seen: &LastSeen| PreviousFolder { last_seen: last_seen.clone(), evidence: MoveEvidence::SameId };
    if last.is_some_and(|last| last.birth == now.birth) {
        return Ok(None);
    }
    let mut others = LastSeen::all(&engine.workspace_states());
    others.retain(|other| other.key() != workspace.root);
    // One folder can also be mounted at two paths.
    let has_left = |other: &LastSeen| other.aside.is_some() || FolderIdentity::of(&other.folder) != other.birth;
    if let Some(same_folder) = others.iter().find(|other| other.birth == now.birth && has_left(other)) {
        return Ok(Some(PreviousFolder { last_seen: same_folder.clone(), evidence: MoveEvidence::SameFolder }));
    }
    if last.is_some_and(|last| last.id == now.id) {
        return Ok(None);
    }
    // A folder that crosses to another disk, or comes back from a backup, has only its id left.
    others.retain(|other| other.id.is_some() && other.id == now.id);
    let is_gone = |other: &LastSeen| {
        let is_vacated = other.aside.is_some() || !holds_workspace(other);
        is_vacated && !other.lies_beside(&other.folder) && !other.lies_beside(&now.folder)
    };
    match &others[..] {
        [] if last.is_none() => previous_folder_from_databases(engine, workspace, now),
        [only] if is_gone(only) => Ok(Some(by_id(only))),
        several => Ok(several.iter().find(|other| other.folder == now.folder && is_gone(other)).map(by_id)),
    }
}

/// Where a workspace has come from.
pub struct PreviousFolder {
    pub last_seen: LastSeen,
    pub evidence: MoveEvidence,
}

/// What shows that a workspace is the one that was seen elsewhere.
#[derive(Clone, Copy, PartialEq)]
pub enum MoveEvidence {
    /// The workspace is in the very folder that was seen.
    SameFolder,
    /// The workspace has the id of the only such workspace, which is gone. Anyone can copy an id, so that is too little
    /// to let its servers run without a new review.
    SameId,
    /// The workspace only fits the history of a folder that is gone. That is too little to hand it approvals or
    /// secrets.
    Likeness,
}

/// Recognises a workspace that the first release has used. That wrote no `folder.json`, so only what its databases
/// happen to hold can tell.
fn previous_folder_from_databases(
    engine: &Arc<Engine>,
    workspace: &Workspace,
    now: &LastSeen,
) -> Result<Option<PreviousFolder>> {
    // A database that fails is reported by whatever needs it, and must not keep a new workspace from opening.
    let folders = echolot_history::moves::folders(engine.history()).unwrap_or_default();
    if folders.contains(&*now.folder.to_string_lossy()) {
        return Ok(None);
    }
    let is_gone = |folder: &str| {
        let root = Root::remembered(folder.into());
        root != Root::nowhere() && !root.holds(MANIFEST) && LastSeen::read(&engine.state_of(&root)).is_none()
    };
    let origin = |folder: &str, evidence| PreviousFolder { last_seen: LastSeen::at(folder.into()), evidence };
    let with_id = now.id.as_ref().and_then(|id| engine.trust().folders_with_id(id).ok()).unwrap_or_default();
    if !with_id.is_empty() {
        let is_only = with_id.len() == 1 && is_gone(&with_id[0]);
        return Ok(is_only.then(|| origin(&with_id[0], MoveEvidence::SameId)));
    }
    let mut alike = Vec::new();
    for folder in folders.iter().filter(|folder| is_gone(folder)) {
        let usage = echolot_history::moves::usage(engine.history(), folder)?;
        let is_old_enough = now.birth.is_some_and(|birth| birth.time / 1_000 <= usage.first_sent_ms);
        let known = usage.request_paths.iter().filter(|path| workspace.has_request(path)).count();
        let has_most_requests = 2 * known > usage.request_paths.len();
        if is_old_enough && has_most_requests {
            alike.push(folder);
        }
    }
    Ok((alike.len() == 1).then(|| origin(alike[0], MoveEvidence::Likeness)))
}

/// Says whether the folder that was seen still has a workspace of its id, or one whose id cannot be read.
fn holds_workspace(last_seen: &LastSeen) -> bool {
    let root = Root::remembered(last_seen.folder.clone());
    if !root.holds(MANIFEST) {
        return false;
    }
    Workspace::load_manifest(&root).usable().ok().is_none_or(|manifest| manifest.id == last_seen.id)
}
