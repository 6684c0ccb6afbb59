//! Hands a workspace's state over from one path to another. All that is keyed by a workspace's path is listed here.
//!
//! Each part can be repeated, and `folder.json` moves last. So the next command completes a handover that was killed.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use echolot_common::short_id;
use echolot_policy::{Reviews, fingerprints_across_move};
use echolot_proto::{Error, Result};
use echolot_request::secrets_key_of_folder;
use echolot_workspace::{Root, Workspace};

use super::last_seen::LastSeen;
use super::recognise::MoveEvidence;
use crate::engine::Engine;

/// Hands the state that was last seen as `origin` to `workspace`, as far as the evidence allows.
pub fn carry(engine: &Arc<Engine>, origin: &LastSeen, evidence: MoveEvidence, workspace: &Workspace) -> Result<()> {
    let old_root = Root::remembered(origin.folder.clone());
    match evidence {
        MoveEvidence::SameFolder => {
            let aside = origin.aside.is_some().then(|| engine.state_of(&origin.key()));
            Reviews::of(engine.home()).follow(&old_root, aside.as_deref(), workspace)?;
        }
        MoveEvidence::SameId => drop_reviews(engine, origin).map_err(|cause| Error::io("drop the reviews", cause))?,
        MoveEvidence::Likeness => {}
    }
    if evidence != MoveEvidence::Likeness {
        move_trust(engine, &origin.key(), &workspace.root)?;
        renew_approvals(engine, &old_root, &workspace.root)?;
    }
    move_past(engine, &origin.key(), &workspace.root)
}

/// Keeps the state of a workspace whose path another one has taken, until it is seen again.
pub fn set_aside(engine: &Arc<Engine>, mut last: LastSeen) -> Result<()> {
    let root = Root::remembered(last.folder.clone());
    let state = engine.state_of(&root);
    last.aside.get_or_insert_with(|| format!("{} (replaced, {})", last.folder.display(), short_id()).into());
    let failure = |cause| Error::io(format_args!("write in {}", state.display()), cause);
    last.write(&state).map_err(failure)?;
    Reviews::of(engine.home()).set_aside(&root, &state).map_err(failure)?;
    move_trust(engine, &root, &last.key())?;
    move_past(engine, &root, &last.key())
}

/// Drops the reviews of a workspace that is known only by its id. Those that stayed would count for the next workspace
/// in the old folder, and those that were set aside would come along with the rest of the state.
fn drop_reviews(engine: &Arc<Engine>, origin: &LastSeen) -> io::Result<()> {
    let state = engine.state_of(&origin.key());
    if origin.aside.is_none() {
        Reviews::of(engine.home()).set_aside(&origin.key(), &state)?;
    }
    Reviews::drop_aside(&state)
}

/// Moves approvals for always, what was accepted, what agents wrote, and the secrets of a workspace without an id.
fn move_trust(engine: &Arc<Engine>, from: &Root, to: &Root) -> Result<()> {
    engine.trust().move_workspace(&from.path().to_string_lossy(), &to.path().to_string_lossy())?;
    engine.secret_store.move_workspace(&secrets_key_of_folder(from), &secrets_key_of_folder(to))
}

/// Moves history, the agents' log, flows' journals and plugins' tools.
fn move_past(engine: &Arc<Engine>, from: &Root, to: &Root) -> Result<()> {
    echolot_history::moves::move_past(engine.history(), &from.path().to_string_lossy(), &to.path().to_string_lossy())?;
    engine.note_change();
    let state = engine.state_of(from);
    merge(&state, &engine.state_of(to)).map_err(|cause| Error::io(format_args!("move {}", state.display()), cause))
}

/// Keeps approvals for always valid after a move. The fingerprint of a request that uploads a file has that file's
/// whole path in it.
fn renew_approvals(engine: &Arc<Engine>, old_root: &Root, root: &Root) -> Result<()> {
    for (approval, approved) in engine.trust().all_persistent()? {
        if approval.workspace != root.path() {
            continue;
        }
        let workspace = Workspace::load(root.clone());
        if let Some((before, now)) = fingerprints_across_move(&workspace, &approval.path, old_root)
            && before == approved
        {
            engine.trust().set_persistent_request(&approval.id, now)?;
        }
    }
    Ok(())
}

/// Moves a file or a folder. Where both sides have a file, the one at `to` stays.
fn merge(from: &Path, to: &Path) -> io::Result<()> {
    if !from.exists() {
        return Ok(());
    }
    if !to.exists() {
        return fs::rename(from, to);
    }
    if !from.is_dir() {
        return fs::remove_file(from);
    }
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        merge(&entry.path(), &to.join(entry.file_name()))?;
    }
    fs::remove_dir(from)
}
