//! Finds the OpenAPI documents in `specs/`, and the folders that follow one.

use echolot_proto::{Code, Error, Result};

use crate::model::{Folder, SPECS, spec_path};
use crate::paths::REQUESTS;
use crate::{Workspace, names};

/// At most this many files are listed, and this many folders are searched for them.
const MAX_FILES: usize = 2_000;

/// Lists the files in `specs/` that may be OpenAPI documents by their ending, relative to the workspace.
pub fn spec_files(workspace: &Workspace) -> Vec<String> {
    let mut files = Vec::new();
    let mut unlisted = vec![SPECS.to_owned()];
    // The loop is bounded, since a link can make a circle of folders.
    for _ in 0..MAX_FILES {
        let Some(folder) = unlisted.pop() else { break };
        let listing = workspace.root.list(&folder).unwrap_or_default();
        for name in listing.files.iter().filter(|name| has_spec_ending(name)) {
            files.push(format!("{folder}/{name}"));
        }
        for name in listing.folders.iter().rev() {
            unlisted.push(format!("{folder}/{name}"));
        }
    }
    files.truncate(MAX_FILES);
    files
}

/// Finds a spec's file. `wanted` is `shop`, `shop.yaml` or `specs/shop.yaml`.
pub fn spec_file(workspace: &Workspace, wanted: &str) -> Result<String> {
    let path = spec_path(wanted)?;
    // One spec can have more files than are listed.
    if has_spec_ending(&path) && workspace.root.regular_file(&path).is_ok() {
        return Ok(path);
    }
    let files = spec_files(workspace);
    if files.contains(&path) {
        return Ok(path);
    }
    if let Some(file) = files.iter().find(|file| file.rsplit_once('.').is_some_and(|(stem, _)| stem == path)) {
        return Ok(file.clone());
    }
    let hint = names::did_you_mean(&path, &files).unwrap_or("Specs are JSON or YAML files in specs/.".into());
    Err(Error::new(Code::NotFound, format!("There is no spec {path}.")).hint(hint))
}

pub fn has_spec_ending(file: &str) -> bool {
    let Some((_, ending)) = file.rsplit_once('.') else { return false };
    matches!(ending.to_lowercase().as_str(), "json" | "yaml" | "yml")
}

/// The link from a folder to the spec that it follows.
pub struct SpecLink {
    /// The folder's path under `requests/`, or `.` for `requests/` itself.
    pub folder: String,
    /// The spec's file, relative to the workspace.
    pub spec: String,
}

/// Lists each folder that names a spec.
pub fn spec_links(workspace: &Workspace) -> Vec<SpecLink> {
    let mut links = Vec::new();
    for folder in workspace.tree().folders {
        if let Some(spec) = &folder.value.spec {
            let path = folder.value.directory.split_once('/').map_or(".", |(_, path)| path);
            links.push(SpecLink { folder: path.to_owned(), spec: spec.clone() });
        }
    }
    links
}

/// A folder that follows a spec, with what its `_folder.toml` says.
pub struct LinkedFolder {
    /// The folder's path under `requests/`, which is empty for `requests/` itself.
    pub path: String,
    pub folder: Folder,
    /// The spec's file, relative to the workspace.
    pub spec: String,
}

/// Reads the folder that someone named, and fails unless it follows a spec.
pub fn linked_folder(workspace: &Workspace, wanted: &str) -> Result<LinkedFolder> {
    let inside_requests = wanted.split_once(&format!(".echolot/{REQUESTS}")).map_or(wanted, |(_, inside)| inside);
    let mut path = workspace.normalize_path(inside_requests)?;
    if path == REQUESTS {
        path.clear();
    }
    let innermost = workspace.folders_to(&path).pop().unwrap_or_default();
    let folder = innermost.usable()?.clone();
    if let Some(spec) = folder.spec.clone() {
        return Ok(LinkedFolder { path, folder, spec });
    }

    let linked: Vec<_> = spec_links(workspace).into_iter().map(|link| link.folder).collect();
    let hint = if linked.is_empty() {
        "Add spec = \"specs/shop.yaml\" to its _folder.toml, or import a spec.".to_owned()
    } else {
        format!("These do: {}.", linked.join(", "))
    };
    Err(Error::new(Code::NotFound, format!("No folder `{wanted}` follows a spec.")).hint(hint))
}
