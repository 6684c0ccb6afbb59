use std::fs;
use std::path::{Path, PathBuf};

use echolot_proto::{Caller, Code, Error, Result};

use crate::{MANIFEST, Root};

/// Finds the workspace: the named folder or the caller's, or else the one `*.echolot` folder in it.
pub fn locate(named: Option<&Path>, caller: &Caller) -> Result<Root> {
    let folder = match named {
        Some(file) if file.ends_with(MANIFEST) => caller.resolve(file.parent().unwrap_or(file)),
        Some(folder) => caller.resolve(folder),
        None => caller.directory.clone(),
    };
    if folder.join(MANIFEST).exists() {
        return Root::at(&folder);
    }
    let missing = |message: String| Error::new(Code::NoWorkspace, message);
    match workspaces_in(&folder).as_slice() {
        [only] => Root::at(only),
        [] if folder.is_dir() => {
            Err(missing(format!("{} holds no workspace: it has no {MANIFEST}.", folder.display()))
                .hint("Name a workspace folder, or make one with `echolot init`."))
        }
        [] => {
            let nearby = folder.parent().map(workspaces_in).unwrap_or_default();
            let suggestion = crate::names::did_you_mean(&file_name(&folder), nearby.iter().map(|path| file_name(path)));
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

fn workspaces_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> = entries
        .filter(|path| path.extension().is_some_and(|end| end == "echolot") && path.join(MANIFEST).exists())
        .collect();
    found.sort();
    found
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
