//! Prepares a change in the pending folder. All that takes time or room happens here, before the workspace is touched.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use echolot_proto::{Error, Home, Result};

use super::change::{Change, Contents, Write, place};
use super::copy::link_or_copy;
use super::pending::{AS_IT_WAS, NEW, OLD};
use super::step::{Step, digest};
use crate::Root;

/// Returns the steps that put it in place.
pub(super) fn stage(change: &Change) -> Result<Vec<Step>> {
    stage_all(change).map_err(|error| error.hint(AS_IT_WAS))
}

fn stage_all(change: &Change) -> Result<Vec<Step>> {
    let root = &change.root;
    for write in &change.writes {
        stage_file(root, write).map_err(|cause| Error::io(format_args!("write {}", write.file), cause))?;
    }
    let mut new_folders = Vec::new();
    for (from, to) in &change.moves {
        if let Some((folder, _)) = to.rsplit_once('/').filter(|(folder, _)| !root.holds(folder)) {
            let made = fs::create_dir_all(root.path().join(NEW).join(folder));
            made.map_err(|cause| Error::io(format_args!("move {from}"), cause))?;
            new_folders.push(folder);
        }
    }

    let mut steps = Vec::new();
    let mut created = HashSet::new();
    let mut create = |path| -> Result<Option<Step>> {
        let path = outermost_missing(root, path);
        if !created.insert(path) {
            return Ok(None);
        }
        let contents = Contents::of(root, &format!("{NEW}/{path}"))?.digest();
        Ok(Some(Step::Create { path: path.to_owned(), contents }))
    };
    for Write { file, before, after } in &change.writes {
        match before {
            Some(before) => {
                steps.push(Step::Replace { path: file.clone(), before: digest(before), after: digest(after) });
            }
            None => steps.extend(create(file.as_str())?),
        }
    }
    for folder in new_folders {
        steps.extend(create(folder)?);
    }
    for (from, to) in &change.moves {
        steps.push(Step::Move { from: from.clone(), to: to.clone() });
    }
    if let Some(trash) = &change.trash {
        for (path, contents) in &change.deletions {
            copy_to_trash(root, path, trash)
                .map_err(|cause| Error::io(format_args!("move {path} to the trash"), cause))?;
            steps.push(Step::Delete { path: path.clone(), contents: contents.digest() });
        }
    }
    Ok(steps)
}

/// A new folder arrives in one step with all that is in it, so that no request is ever without its `_folder.toml`.
fn outermost_missing<'a>(root: &Root, path: &'a str) -> &'a str {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.find(|folder| !root.holds(folder)).unwrap_or(path)
}

fn stage_file(root: &Root, write: &Write) -> io::Result<()> {
    // Two new files can have one name where the file system ignores case, and then this fails.
    let mut staged = File::create_new(with_its_folder(root.path().join(NEW).join(&write.file))?)?;
    staged.write_all(&write.after)?;
    if write.before.is_none() {
        return Ok(());
    }
    let target = place(root, &write.file)?;
    let existing = target.symlink_metadata()?;
    if existing.is_symlink() || existing.permissions().readonly() {
        return Err(io::Error::other("it is a link or is read-only"));
    }
    staged.set_permissions(existing.permissions())?;
    // Only here can a power cut lose something, and waiting for each of an import's new files would take long.
    staged.sync_data()?;
    link_or_copy(&target, &with_its_folder(root.path().join(OLD).join(&write.file))?)
}

/// The trash is filled ahead, so that no step names a place outside the workspace.
fn copy_to_trash(root: &Root, path: &str, trash: &Path) -> io::Result<()> {
    Home::create_private(trash)?;
    link_or_copy(&place(root, path)?, &with_its_folder(trash.join(path))?)
}

fn with_its_folder(file: PathBuf) -> io::Result<PathBuf> {
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder)?;
    }
    Ok(file)
}
