//! Lets what the state directory holds of a workspace follow it to another folder.
//!
//! All of that is keyed by the folder's path. Each workspace that is used therefore leaves a [`Sighting`], by which it
//! is recognised when it turns up at another path, and [`carry`] then hands its state over. A copy beside the original
//! is never recognised, so it starts with nothing.

mod carry;
mod last_seen;
mod recognise;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use echolot_common::blocking;
use echolot_proto::{Error, Home, Result};
use echolot_workspace::{MANIFEST, Root, Workspace};

use crate::engine::Engine;
use carry::{carry, set_aside};
use last_seen::LastSeen;
use recognise::{PreviousFolder, previous_folder};

/// Loads a workspace that a caller has named, which is where a move first shows.
pub fn load_workspace(engine: &Arc<Engine>, root: Root) -> Result<Workspace> {
    let workspace = Workspace::load(root);
    let Some(now) = LastSeen::of(&workspace) else { return Ok(workspace) };
    let sighting = match LastSeen::read(&engine.state_of(&workspace.root)) {
        Some(last) if last.is_current(&now) => last,
        _ => blocking(|| meet(engine, &workspace, now))?,
    };
    // A headless command may have carried the state, so the daemon looks each time.
    for earlier in sighting.earlier_folders.iter().filter(|folder| !folder.join(MANIFEST).exists()) {
        engine.follow_open(&Root::remembered(earlier.clone()), &workspace.root);
    }
    Ok(workspace)
}

/// Where the workspace that lay in `folder` was seen last. That is `folder` itself, unless it has moved.
pub fn last_folder_of(engine: &Arc<Engine>, folder: &Path) -> PathBuf {
    if folder.join(MANIFEST).exists() {
        return folder.to_owned();
    }
    let all = LastSeen::all(&engine.workspace_states());
    let moved = all.into_iter().find(|sighting| sighting.earlier_folders.iter().any(|earlier| earlier == folder));
    moved.map_or_else(|| folder.to_owned(), |sighting| sighting.folder)
}

/// For a workspace that is new at its path, or has changed its id.
fn meet(engine: &Arc<Engine>, workspace: &Workspace, mut now: LastSeen) -> Result<LastSeen> {
    // Much works without a state directory, and what needs one says so itself.
    let Some(_turn) = take_turn(engine) else { return Ok(now) };
    let state = engine.state_of(&workspace.root);
    let last = LastSeen::read(&state);
    let origin = previous_folder(engine, workspace, &now, last.as_ref());
    let carried = origin.and_then(|origin| {
        match last {
            Some(last) if last.is_replaced_by(&now, origin.is_some()) => set_aside(engine, last)?,
            Some(last) if origin.is_none() => now.earlier_folders = last.earlier_folders,
            _ => {}
        }
        let Some(PreviousFolder { sighting, evidence }) = origin else { return Ok(()) };
        carry(engine, &sighting, evidence, workspace)?;
        now.continue_from(sighting);
        Ok(())
    });
    if let Err(error) = carried {
        let message = format!("This workspace's history and approvals could not follow it. {}", error.message);
        return Err(Error { message, ..error });
    }
    if let Err(cause) = now.write(&state) {
        tracing::warn!("A later move of {} would go unnoticed: {cause}", now.folder.display());
    }
    Ok(now)
}

/// Of several processes that meet a moved workspace, one carries its state and the others find that done.
fn take_turn(engine: &Arc<Engine>) -> Option<File> {
    engine.home().create().ok()?;
    Home::create_private(&engine.workspace_states()).ok()?;
    let folder = File::open(engine.workspace_states()).ok()?;
    // Not every file system can lock.
    let _ = folder.lock();
    Some(folder)
}
