//! Prepares a change in the pending folder. All that takes time or room happens here, before the workspace is touched.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use echolot_platform::files::create_private_folder;
use echolot_proto::{Error, Result};

use super::change::{Change, FileWrite, PathDeletion, PathMove};
use crate::Root;
use crate::transaction::{AS_IT_WAS, ChangeStep, NEW, OLD, PathContents, digest, link_or_copy, real_path};

/// Stages a change, and returns the steps that put it in place.
pub(super) fn stage(change: &Change) -> Result<Vec<ChangeStep>> {
    stage_all(change).map_err(|error| error.hint(AS_IT_WAS))
}

fn stage_all(change: &Change) -> Result<Vec<ChangeStep>> {
    let root = &change.root;
    for write in &change.writes {
        stage_file(root, write).map_err(|cause| Error::io(format_args!("write {}", write.file), cause))?;
    }
    let new_folders = stage_folders_for_moves(change)?;

    let mut steps = Vec::new();
    let mut created = HashSet::new();
    for FileWrite { file, before, after } in &change.writes {
        match before {
            Some(before) => {
                steps.push(ChangeStep::Replace { path: file.clone(), before: digest(before), after: digest(after) });
            }
            None => add_create_step(root, file, &mut created, &mut steps)?,
        }
    }
    for folder in new_folders {
        add_create_step(root, folder, &mut created, &mut steps)?;
    }
    for PathMove { from, to } in &change.moves {
        steps.push(ChangeStep::Move { from: from.clone(), to: to.clone() });
    }
    if let Some(trash) = &change.trash {
        for PathDeletion { path, contents } in &change.deletions {
            copy_to_trash(root, path, trash)
                .map_err(|cause| Error::io(format_args!("move {path} to the trash"), cause))?;
            steps.push(ChangeStep::Delete { path: path.clone(), contents: contents.digest() });
        }
    }
    Ok(steps)
}

/// Writes a file's new bytes into the pending folder, and keeps the old file there for undoing.
fn stage_file(root: &Root, write: &FileWrite) -> io::Result<()> {
    let staged_path = root.path().join(NEW).join(&write.file);
    create_parent(&staged_path)?;
    // Two new files can have one name where the file system ignores case, and then this fails.
    let mut staged = File::create_new(staged_path)?;
    staged.write_all(&write.after)?;
    if write.before.is_none() {
        return Ok(());
    }

    let target = real_path(root, &write.file)?;
    let existing = target.symlink_metadata()?;
    if existing.is_symlink() || existing.permissions().readonly() {
        return Err(io::Error::other("it is a link or is read-only"));
    }
    staged.set_permissions(existing.permissions())?;
    // Only here can a power cut lose something, and waiting for each of an import's new files would take long.
    staged.sync_data()?;
    let backup = root.path().join(OLD).join(&write.file);
    create_parent(&backup)?;
    link_or_copy(&target, &backup)
}

/// Stages the folders that something is moved into and that do not exist yet, and returns them.
fn stage_folders_for_moves(change: &Change) -> Result<Vec<&str>> {
    let mut new_folders = Vec::new();
    for PathMove { from, to } in &change.moves {
        if let Some((folder, _)) = to.rsplit_once('/')
            && !change.root.holds(folder)
        {
            fs::create_dir_all(change.root.path().join(NEW).join(folder))
                .map_err(|cause| Error::io(format_args!("move {from}"), cause))?;
            new_folders.push(folder);
        }
    }
    Ok(new_folders)
}

/// Adds the step that brings in the staged `path`, unless one of the paths in `created` covers it already.
fn add_create_step<'a>(
    root: &Root,
    path: &'a str,
    created: &mut HashSet<&'a str>,
    steps: &mut Vec<ChangeStep>,
) -> Result<()> {
    // A new folder arrives in one step with all that is in it, so that no request is ever without its `_folder.toml`.
    let path = outermost_missing(root, path);
    if created.insert(path) {
        let contents = PathContents::of(root, &format!("{NEW}/{path}"))?.digest();
        steps.push(ChangeStep::Create { path: path.to_owned(), contents });
    }
    Ok(())
}

/// Returns the first folder on the way to `path` that does not exist, or else `path` itself.
fn outermost_missing<'a>(root: &Root, path: &'a str) -> &'a str {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.find(|folder| !root.holds(folder)).unwrap_or(path)
}

/// Fills the trash ahead of the deletion, so that no step names a place outside the workspace.
fn copy_to_trash(root: &Root, path: &str, trash: &Path) -> io::Result<()> {
    create_private_folder(trash)?;
    let original = real_path(root, path)?;
    let copy = trash.join(path);
    create_parent(&copy)?;
    link_or_copy(&original, &copy)
}

fn create_parent(file: &Path) -> io::Result<()> {
    match file.parent() {
        Some(folder) => fs::create_dir_all(folder),
        None => Ok(()),
    }
}
