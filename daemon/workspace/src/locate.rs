use std::fs;
use std::path::{Path, PathBuf};

use echolot_proto::text::shell_word;
use echolot_proto::{Caller, Code, Error, Result};

use crate::{MANIFEST, Root};

/// Finds the workspace: the named folder or the caller's, or else the one `*.echolot` folder in it.
pub fn locate(named: Option<&Path>, caller: &Caller) -> Result<Root> {
    let folder = folder_of(named, caller);
    if is_workspace(&folder) {
        return Root::at(&folder);
    }
    let missing = |message: String| Error::new(Code::NoWorkspace, message);
    let or_enclosing = |otherwise: &str| match folder.ancestors().find(|around| around.join(MANIFEST).exists()) {
        Some(around) => {
            format!("It lies inside a workspace. Name that with -w {}.", shell_word(&around.to_string_lossy()))
        }
        None => otherwise.to_owned(),
    };
    match workspaces_in(&folder).as_slice() {
        [only] => Root::at(only),
        [] if folder.is_dir() => {
            Err(missing(format!("{} holds no workspace: it has no {MANIFEST}.", folder.display()))
                .hint(or_enclosing("Name a workspace folder, or make one with `echolot init`.")))
        }
        [] if folder.is_file() => Err(missing(format!("{} is a file, and a workspace is a folder.", folder.display()))
            .hint(or_enclosing("If it is a collection, `echolot import` makes a workspace of it."))),
        [] => {
            let suggestion = suggestion_for(&folder);
            Err(missing(format!("There is no folder {}.", folder.display()))
                .hint(suggestion.unwrap_or_else(|| "Check the path, or make a workspace with `echolot init`.".into())))
        }
        several => {
            let names: Vec<_> = several.iter().map(|path| file_name(path)).collect();
            Err(missing(format!("{} holds several workspaces: {}.", folder.display(), names.join(", ")))
                .hint("Name the one to use."))
        }
    }
}

/// Whether no workspace can be meant: there is none in the folder or around it, and its name is no slip for one.
pub fn is_vacant(named: Option<&Path>, caller: &Caller) -> bool {
    let folder = folder_of(named, caller);
    let is_inside_one = named.is_none() && folder.ancestors().any(|around| around.join(MANIFEST).exists());
    let is_slip = !folder.exists() && suggestion_for(&folder).is_some();
    !(is_workspace(&folder) || is_inside_one || is_slip) && workspaces_in(&folder).is_empty()
}

/// The making of a workspace that was killed is first completed or undone.
fn is_workspace(folder: &Path) -> bool {
    let manifest = folder.join(MANIFEST);
    if manifest.exists() {
        return true;
    }
    Root::at(folder).and_then(|root| root.settle()).is_ok() && manifest.exists()
}

fn folder_of(named: Option<&Path>, caller: &Caller) -> PathBuf {
    match named {
        Some(file) if file.ends_with(MANIFEST) => caller.resolve(file.parent().unwrap_or(file)),
        Some(folder) => caller.resolve(folder),
        None => caller.directory.clone(),
    }
}

/// The ending that all workspaces share would make any two short names look alike.
fn suggestion_for(folder: &Path) -> Option<String> {
    let stem = |path: &Path| file_name(path).trim_end_matches(".echolot").to_owned();
    let nearby = folder.parent().map(workspaces_in).unwrap_or_default();
    let nearest = crate::names::nearest(&stem(folder), nearby.iter().map(|path| stem(path)))?;
    Some(format!("Did you mean `{nearest}.echolot`? For a new workspace, make its folder first."))
}

fn workspaces_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|end| end == "echolot") && is_workspace(path)).collect();
    found.sort();
    found
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
