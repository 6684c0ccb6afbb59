//! Lets what the state directory holds of a workspace follow it to another folder.
//!
//! All of that is keyed by the folder's path. Each workspace that is used therefore leaves a [`LastSeen`], by which it
//! is recognised when it turns up at another path, and [`carry()`] then hands its state over. A copy beside the
//! original is never recognised, so it starts with nothing.

mod carry;
mod last_seen;
mod recognise;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use echolot_common::blocking;
use echolot_platform::files::create_private_folder;
use echolot_proto::{Error, Result};
use echolot_workspace::{MANIFEST, Root, Workspace};

use crate::engine::Engine;
use carry::{carry, set_aside};
use last_seen::LastSeen;
use recognise::{PreviousFolder, previous_folder};

/// Loads a workspace that a caller has named, which is where a move first shows.
pub fn load_workspace(engine: &Arc<Engine>, root: Root) -> Result<Workspace> {
    let workspace = Workspace::load(root);
    let Some(now) = LastSeen::of(&workspace) else { return Ok(workspace) };
    let last_seen = match LastSeen::read(&engine.state_of(&workspace.root)) {
        Some(last) if last.is_current(&now) => last,
        _ => blocking(|| note_arrival(engine, &workspace, now))?,
    };
    // A headless command may have carried the state, so the daemon looks each time.
    for earlier in last_seen.earlier_folders.iter().filter(|folder| !folder.join(MANIFEST).exists()) {
        engine.follow_open(&Root::remembered(earlier.clone()), &workspace.root);
    }
    Ok(workspace)
}

/// Returns where the workspace that lay in `folder` was seen last. That is `folder` itself, unless it has moved.
pub fn last_folder_of(engine: &Arc<Engine>, folder: &Path) -> PathBuf {
    if folder.join(MANIFEST).exists() {
        return folder.to_owned();
    }
    let all = LastSeen::all(&engine.workspace_states());
    let moved = all.into_iter().find(|last_seen| last_seen.earlier_folders.iter().any(|earlier| earlier == folder));
    moved.map_or_else(|| folder.to_owned(), |last_seen| last_seen.folder)
}

/// Records a workspace that is new at its path or has changed its id, once its state has followed it.
fn note_arrival(engine: &Arc<Engine>, workspace: &Workspace, mut now: LastSeen) -> Result<LastSeen> {
    // Much works without a state directory, and what needs one says so itself.
    let Some(_lock) = lock_states(engine) else { return Ok(now) };
    let state = engine.state_of(&workspace.root);
    if let Err(error) = fetch_state(engine, workspace, LastSeen::read(&state), &mut now) {
        let message = format!("This workspace's history and approvals could not follow it. {}", error.message);
        return Err(Error { message, ..error });
    }
    if let Err(cause) = now.write(&state) {
        tracing::warn!("A later move of {} would go unnoticed: {cause}", now.folder.display());
    }
    Ok(now)
}

/// Clears away the state of the `last` workspace at this path if that was another one, and brings this one's own.
fn fetch_state(engine: &Arc<Engine>, workspace: &Workspace, last: Option<LastSeen>, now: &mut LastSeen) -> Result<()> {
    let previous = previous_folder(engine, workspace, now, last.as_ref())?;
    let has_moved_here = previous.is_some();
    match last {
        Some(last) if last.is_replaced_by(now, has_moved_here) => set_aside(engine, last)?,
        Some(last) if !has_moved_here => now.earlier_folders = last.earlier_folders,
        _ => {}
    }
    if let Some(PreviousFolder { last_seen, evidence }) = previous {
        carry(engine, &last_seen, evidence, workspace)?;
        now.continue_from(last_seen);
    }
    Ok(())
}

/// Locks the workspaces' states for as long as the result is kept. Of several processes that meet a moved workspace,
/// one so carries its state and the others find that done.
fn lock_states(engine: &Arc<Engine>) -> Option<File> {
    engine.home().create().ok()?;
    create_private_folder(&engine.workspace_states()).ok()?;
    let folder = File::open(engine.workspace_states()).ok()?;
    // Not every file system can lock.
    let _ = folder.lock();
    Some(folder)
}
