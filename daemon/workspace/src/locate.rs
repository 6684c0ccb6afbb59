//! Finds the workspace that a caller means, from a folder that they named or the one that they are in.

use std::fs;
use std::path::{Path, PathBuf};

use echolot_proto::text::shell_word;
use echolot_proto::{Caller, Code, Error, Result};

use crate::{MANIFEST, Root, names, transaction};

/// Finds the workspace: the named folder or the caller's, or else the one `*.echolot` folder in it.
pub fn locate(named: Option<&Path>, caller: &Caller) -> Result<Root> {
    let folder = folder_to_search(named, caller);
    if is_workspace(&folder) {
        return Root::at(&folder);
    }
    match workspaces_in(&folder).as_slice() {
        [only] => Root::at(only),
        [] => Err(no_workspace_at(&folder)),
        several => {
            let names: Vec<_> = several.iter().map(|path| file_name(path)).collect();
            let message = format!("{} holds several workspaces: {}.", folder.display(), names.join(", "));
            Err(Error::new(Code::NoWorkspace, message).hint("Name the one to use."))
        }
    }
}

/// Whether no workspace can be meant: there is none in the folder or around it, and its name is no typo for one.
pub fn is_vacant(named: Option<&Path>, caller: &Caller) -> bool {
    let folder = folder_to_search(named, caller);
    let is_inside_workspace = named.is_none() && enclosing_workspace(&folder).is_some();
    let is_typo = !folder.exists() && similar_workspace(&folder).is_some();
    !(is_workspace(&folder) || is_inside_workspace || is_typo) && workspaces_in(&folder).is_empty()
}

/// Words the error for a path that neither is a workspace nor holds one.
fn no_workspace_at(path: &Path) -> Error {
    let shown = path.display();
    if path.is_dir() {
        return Error::new(Code::NoWorkspace, format!("{shown} holds no workspace: it has no {MANIFEST}."))
            .hint(enclosing_workspace_hint(path, "Name a workspace folder, or make one with `echolot init`."));
    }
    if path.is_file() {
        return Error::new(Code::NoWorkspace, format!("{shown} is a file, and a workspace is a folder."))
            .hint(enclosing_workspace_hint(path, "If it is a collection, `echolot import` makes a workspace of it."));
    }
    let hint = match similar_workspace(path) {
        Some(stem) => format!("Did you mean `{stem}.echolot`? For a new workspace, make its folder first."),
        None => "Check the path, or make a workspace with `echolot init`.".into(),
    };
    Error::new(Code::NoWorkspace, format!("There is no folder {shown}.")).hint(hint)
}

/// Words a hint that names the workspace around `path`. Returns `otherwise` if there is none.
fn enclosing_workspace_hint(path: &Path, otherwise: &str) -> String {
    let Some(workspace) = enclosing_workspace(path) else { return otherwise.to_owned() };
    format!("It lies inside a workspace. Name that with -w {}.", shell_word(&workspace.to_string_lossy()))
}

fn enclosing_workspace(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(MANIFEST).exists())
}

/// Whether a folder has a manifest. If the making of a workspace was killed there, that is first completed or undone.
fn is_workspace(folder: &Path) -> bool {
    let manifest = folder.join(MANIFEST);
    if manifest.exists() {
        return true;
    }
    let Ok(root) = Root::at(folder) else { return false };
    transaction::settle(&root).is_ok() && manifest.exists()
}

fn folder_to_search(named: Option<&Path>, caller: &Caller) -> PathBuf {
    match named {
        Some(file) if file.ends_with(MANIFEST) => caller.resolve(file.parent().unwrap_or(file)),
        Some(folder) => caller.resolve(folder),
        None => caller.directory.clone(),
    }
}

/// Finds a workspace beside `folder` with a similar name. Names are compared and returned without `.echolot`, since
/// that ending would make any two short names look alike.
fn similar_workspace(folder: &Path) -> Option<String> {
    let stem = |path: &Path| file_name(path).trim_end_matches(".echolot").to_owned();
    let neighbours = workspaces_in(folder.parent()?);
    names::nearest(&stem(folder), neighbours.iter().map(|path| stem(path)))
}

/// Lists the `*.echolot` workspaces directly in `folder`, sorted.
fn workspaces_in(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    let mut workspaces = Vec::new();
    for entry in entries.flatten() {
        let path = entry.path();
        if path.extension().is_some_and(|ending| ending == "echolot") && is_workspace(&path) {
            workspaces.push(path);
        }
    }
    workspaces.sort();
    workspaces
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
