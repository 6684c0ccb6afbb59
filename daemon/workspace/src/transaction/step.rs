//! The steps of a staged change. Each is one rename.
//!
//! A step tells from the files whether it was taken, so it can be taken or undone again after a kill at any moment. It
//! replaces or removes only what is still as the change found or left it, so a person's edit always stays.

use std::fs;
use std::io;
use std::path::{Component, PathBuf};

use echolot_proto::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::contents::{PathContents, digest};
use super::copy::transfer;
use super::{DELETED, NEW, OLD};
use crate::{Root, paths};

/// One step of a change, for a file or for a folder with all that is in it.
///
/// Paths are relative to the workspace. `contents` is the digest of a [`PathContents`], and `before` and `after` are
/// those of a file's bytes.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ChangeStep {
    Create { path: String, contents: String },
    Replace { path: String, before: String, after: String },
    Move { from: String, to: String },
    Delete { path: String, contents: String },
}

/// The workspace in which steps are taken, and the limits on where they may go.
pub(crate) struct StepBounds<'a> {
    pub root: &'a Root,
    /// This is false for steps that were found in the workspace. Anyone may have written those, and hidden files such
    /// as `.git/config` make other programs run commands.
    pub allows_hidden: bool,
}

impl ChangeStep {
    /// Fails if a path of the step could lead out of the workspace.
    pub fn ensure_plain_paths(&self) -> Result<()> {
        match self {
            Self::Create { path, .. } | Self::Replace { path, .. } | Self::Delete { path, .. } => {
                paths::ensure_plain(path)
            }
            Self::Move { from, to } => {
                paths::ensure_plain(from)?;
                paths::ensure_plain(to)
            }
        }
    }

    /// Takes the step, unless it was taken already. Fails with a conflict if a file is in the way, or if someone has
    /// undone the step.
    pub fn take(&self, bounds: &StepBounds) -> Result<()> {
        let root = bounds.root;
        let failed = |verb: &str, path: &str, cause| Error::io(format_args!("{verb} {path}"), cause);
        match self {
            Self::Create { path, .. } if bounds.area_holds(NEW, path) => {
                ensure_as_planned(!root.holds(path), path)?;
                bounds.bring_in(NEW, path).map_err(|cause| failed("write", path, cause))
            }
            Self::Create { path, .. } => {
                // A later step may have moved its folder.
                let has_lost_folder = path.rsplit_once('/').is_some_and(|(folder, _)| !root.holds(folder));
                ensure_as_planned(root.holds(path) || has_lost_folder, path)
            }
            Self::Replace { path, before, .. } if bounds.area_holds(NEW, path) => {
                ensure_as_planned(has_bytes(root, path, before), path)?;
                bounds.bring_in(NEW, path).map_err(|cause| failed("write", path, cause))
            }
            Self::Replace { path, before, .. } => {
                ensure_as_planned(bounds.area_holds(OLD, path) && !has_bytes(root, path, before), path)
            }
            Self::Move { from, .. } if !root.holds(from) => Ok(()),
            Self::Move { from, to } => {
                ensure_as_planned(!root.holds(to), to)?;
                bounds.rename(from, to).map_err(|cause| failed("move", from, cause))
            }
            Self::Delete { path, .. } if bounds.area_holds(DELETED, path) => ensure_as_planned(!root.holds(path), path),
            Self::Delete { path, contents } => {
                ensure_as_planned(has_contents(root, path, contents), path)?;
                bounds.take_out(path, DELETED).map_err(|cause| failed("delete", path, cause))
            }
        }
    }

    /// Undoes the step. Does nothing if the step was not taken, or if its result was edited since.
    pub fn undo(&self, bounds: &StepBounds) -> io::Result<()> {
        let root = bounds.root;
        match self {
            Self::Create { path, contents } if !bounds.area_holds(NEW, path) && has_contents(root, path, contents) => {
                bounds.take_out(path, NEW)
            }
            Self::Replace { path, after, .. }
                if !bounds.area_holds(NEW, path) && bounds.area_holds(OLD, path) && has_bytes(root, path, after) =>
            {
                bounds.bring_in(OLD, path)
            }
            Self::Move { from, to } if root.holds(to) && !root.holds(from) => bounds.rename(to, from),
            Self::Delete { path, .. } if bounds.area_holds(DELETED, path) && !root.holds(path) => {
                bounds.bring_in(DELETED, path)
            }
            _ => Ok(()),
        }
    }
}

impl StepBounds<'_> {
    /// Whether one of the pending folder's areas has something at `path`.
    fn area_holds(&self, area: &str, path: &str) -> bool {
        self.root.holds(&format!("{area}/{path}"))
    }

    /// Moves `path` from an area of the pending folder into the workspace.
    fn bring_in(&self, area: &str, path: &str) -> io::Result<()> {
        transfer(&self.in_pending(area, path)?, &self.in_workspace(path)?)
    }

    /// Moves `path` from the workspace into an area of the pending folder.
    fn take_out(&self, path: &str, area: &str) -> io::Result<()> {
        transfer(&self.in_workspace(path)?, &self.in_pending(area, path)?)
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        transfer(&self.in_workspace(from)?, &self.in_workspace(to)?)
    }

    /// Returns the real path of `path` in the workspace. That is looked up for each step, since an earlier one may have
    /// put a link on the way.
    fn in_workspace(&self, path: &str) -> io::Result<PathBuf> {
        let real = self.root.confine(paths::parent(path))?.join(paths::last_name(path));
        let is_hidden = |part: Component| part.as_os_str().as_encoded_bytes().starts_with(b".");
        let mut inside = real.components().skip(self.root.path().components().count());
        if !self.allows_hidden && inside.any(is_hidden) {
            return Err(io::Error::other("it is hidden"));
        }
        Ok(real)
    }

    /// Returns the real path of `path` in an area of the pending folder. The folders on the way are made one by one, so
    /// that no link is passed.
    fn in_pending(&self, area: &str, path: &str) -> io::Result<PathBuf> {
        let file = format!("{area}/{path}");
        for (end, _) in file.match_indices('/') {
            let folder = self.root.path().join(&file[..end]);
            match folder.symlink_metadata() {
                Ok(metadata) if metadata.is_dir() => {}
                Ok(_) => return Err(io::Error::other(format!("{} is not a folder", &file[..end]))),
                Err(_) => fs::create_dir(folder)?,
            }
        }
        Ok(self.root.path().join(file))
    }
}

fn has_bytes(root: &Root, file: &str, expected: &str) -> bool {
    root.read(file).is_ok_and(|content| digest(&content) == expected)
}

fn has_contents(root: &Root, path: &str, expected: &str) -> bool {
    PathContents::of(root, path).is_ok_and(|contents| contents.digest() == expected)
}

fn ensure_as_planned(is_as_planned: bool, path: &str) -> Result<()> {
    if is_as_planned { Ok(()) } else { Err(changed_after_reading(path)) }
}

/// Words the conflict for a path that is no longer as the change found it.
pub(crate) fn changed_after_reading(path: &str) -> Error {
    Error::new(Code::Conflict, format!("{path} changed after it was read."))
        .hint("Nothing was written. Read it again, and repeat the change if it still applies.")
}
