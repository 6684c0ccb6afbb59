//! The steps of a staged change. Each is one rename.
//!
//! A step tells from the files whether it was taken, so it can be taken or undone again after a kill at any moment. It
//! replaces or removes only what is still as the change found or left it, so a person's edit always stays.

use std::fs;
use std::io;
use std::path::{Component, PathBuf};

use echolot_proto::{Error, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::apply::changed_after_reading;
use super::change::{Contents, plain};
use super::copy::transfer;
use super::pending::{DELETED, NEW, OLD};
use crate::Root;

/// Paths are relative to the workspace. `contents`, `before` and `after` are digests.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Step {
    /// Of a file, or of a folder with all that is in it.
    Create {
        path: String,
        contents: String,
    },
    Replace {
        path: String,
        before: String,
        after: String,
    },
    Move {
        from: String,
        to: String,
    },
    Delete {
        path: String,
        contents: String,
    },
}

/// Where steps may go.
pub(super) struct Bounds<'a> {
    pub root: &'a Root,
    /// False for steps that were found in the workspace. Anyone may have written those, and hidden files such as
    /// `.git/config` make other programs run commands.
    pub allows_hidden: bool,
}

impl Step {
    pub fn ensure_plain(&self) -> Result<()> {
        match self {
            Self::Create { path, .. } | Self::Replace { path, .. } | Self::Delete { path, .. } => plain(path).map(drop),
            Self::Move { from, to } => plain(from).and(plain(to)).map(drop),
        }
    }

    /// Fails with a conflict if a file is in the way, or if someone has undone the step.
    pub fn take(&self, bounds: &Bounds) -> Result<()> {
        let root = bounds.root;
        let is_in = |area: &str, path: &str| root.holds(&format!("{area}/{path}"));
        let failed = |verb: &str, path: &str, cause| Error::io(format_args!("{verb} {path}"), cause);
        match self {
            Self::Create { path, .. } if is_in(NEW, path) => {
                expect(!root.holds(path), path)?;
                bounds.bring_in(NEW, path).map_err(|cause| failed("write", path, cause))
            }
            Self::Create { path, .. } => {
                // A later step may have moved its folder.
                let has_lost_folder = path.rsplit_once('/').is_some_and(|(folder, _)| !root.holds(folder));
                expect(root.holds(path) || has_lost_folder, path)
            }
            Self::Replace { path, before, .. } if is_in(NEW, path) => {
                expect(has_text(root, path, before), path)?;
                bounds.bring_in(NEW, path).map_err(|cause| failed("write", path, cause))
            }
            Self::Replace { path, before, .. } => expect(is_in(OLD, path) && !has_text(root, path, before), path),
            Self::Move { from, .. } if !root.holds(from) => Ok(()),
            Self::Move { from, to } => {
                expect(!root.holds(to), to)?;
                bounds.rename(from, to).map_err(|cause| failed("move", from, cause))
            }
            Self::Delete { path, .. } if is_in(DELETED, path) => expect(!root.holds(path), path),
            Self::Delete { path, contents } => {
                expect(has_contents(root, path, contents), path)?;
                bounds.take_out(path, DELETED).map_err(|cause| failed("delete", path, cause))
            }
        }
    }

    /// Does nothing if the step was not taken, or if its result was edited since.
    pub fn undo(&self, bounds: &Bounds) -> io::Result<()> {
        let root = bounds.root;
        let is_in = |area: &str, path: &str| root.holds(&format!("{area}/{path}"));
        match self {
            Self::Create { path, contents } if !is_in(NEW, path) && has_contents(root, path, contents) => {
                bounds.take_out(path, NEW)
            }
            Self::Replace { path, after, .. }
                if !is_in(NEW, path) && is_in(OLD, path) && has_text(root, path, after) =>
            {
                bounds.bring_in(OLD, path)
            }
            Self::Move { from, to } if root.holds(to) && !root.holds(from) => bounds.rename(to, from),
            Self::Delete { path, .. } if is_in(DELETED, path) && !root.holds(path) => bounds.bring_in(DELETED, path),
            _ => Ok(()),
        }
    }
}

impl Bounds<'_> {
    fn bring_in(&self, area: &str, path: &str) -> io::Result<()> {
        transfer(&self.in_pending(area, path)?, &self.in_workspace(path)?)
    }

    fn take_out(&self, path: &str, area: &str) -> io::Result<()> {
        transfer(&self.in_workspace(path)?, &self.in_pending(area, path)?)
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        transfer(&self.in_workspace(from)?, &self.in_workspace(to)?)
    }

    /// It is looked up for each step, since an earlier one may have put a link on the way.
    fn in_workspace(&self, path: &str) -> io::Result<PathBuf> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let real = self.root.confine(folder)?.join(name);
        let is_hidden = |part: Component| part.as_os_str().as_encoded_bytes().starts_with(b".");
        let mut inside = real.components().skip(self.root.path().components().count());
        if !self.allows_hidden && inside.any(is_hidden) {
            return Err(io::Error::other("it is hidden"));
        }
        Ok(real)
    }

    /// Makes the folders on the way one by one, and passes no link.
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

pub(super) fn digest(content: &[u8]) -> String {
    hex::encode(&Sha256::digest(content)[..16])
}

fn has_text(root: &Root, file: &str, expected: &str) -> bool {
    root.read(file).is_ok_and(|content| digest(&content) == expected)
}

fn has_contents(root: &Root, path: &str, expected: &str) -> bool {
    Contents::of(root, path).is_ok_and(|contents| contents.digest() == expected)
}

fn expect(is_as_planned: bool, path: &str) -> Result<()> {
    if is_as_planned { Ok(()) } else { Err(changed_after_reading(path)) }
}
