//! Makes and edits the folders under `requests/`, and finds free paths in them.

use echolot_proto::{Code, Error, Result};
use toml_edit::Value;

use super::change::Change;
use super::document::TomlDocument;
use super::entries::auth_table;
use crate::model::{Auth, Folder};
use crate::paths::{MAX_DEPTH, REQUESTS, join};
use crate::{Workspace, names};

/// A change that makes a folder.
pub struct NewFolderChange {
    pub change: Change,
    /// The folder's path under `requests/`.
    pub path: String,
}

/// A change that sets a folder's auth.
pub struct FolderAuthChange {
    pub change: Change,
    /// The folder as it is before the change.
    pub before: Folder,
}

/// Makes a folder in `parent`, under the slug of `name`. Fails if that slug is taken.
pub fn create_folder(workspace: &Workspace, parent: &str, name: &str, docs: Option<String>) -> Result<NewFolderChange> {
    let parent = folder_path(workspace, parent)?;
    let path = free_path(workspace, &parent, &names::slug(name))?;
    let mut document = TomlDocument::new(&folder_file(&path));
    document.set_key("name", Some(name.into()));
    document.set_key("docs", docs.filter(|docs| !docs.is_empty()).map(Value::from));

    let mut change = Change::new(&workspace.root);
    document.add_to(&mut change);
    Ok(NewFolderChange { change, path })
}

/// Sets the auth that the requests in a folder inherit.
pub fn save_folder_auth(workspace: &Workspace, path: &str, auth: &Auth) -> Result<FolderAuthChange> {
    let root = &workspace.root;
    let path = existing_folder(workspace, path)?;
    let before = Folder::load(root, &join(REQUESTS, &path)).usable()?.clone();
    let mut document = TomlDocument::open(root, &folder_file(&path))?;
    document.set_table("auth", auth_table(auth));

    let mut change = Change::new(root);
    document.add_to(&mut change);
    Ok(FolderAuthChange { change, before })
}

/// Returns the path under `requests/` of a folder that need not exist. The parts that do not exist yet become slugs.
pub fn folder_path(workspace: &Workspace, wanted: &str) -> Result<String> {
    let mut path = String::new();
    for part in workspace.normalize_path(wanted)?.split('/').filter(|part| !part.is_empty()) {
        let as_typed = join(&path, part);
        let exists = workspace.root.holds(&join(REQUESTS, &as_typed));
        path = if exists { as_typed } else { join(&path, &names::slug(part)) };
    }
    Ok(path)
}

/// Returns the path of a folder that exists under `requests/`, and is not `requests/` itself.
pub(super) fn existing_folder(workspace: &Workspace, wanted: &str) -> Result<String> {
    let path = workspace.normalize_path(wanted)?;
    if path.is_empty() {
        return Err(Error::usage("That is the top of the workspace.").hint("Name a folder or a request in it."));
    }
    if !workspace.root.confine(&join(REQUESTS, &path)).is_ok_and(|real| real.is_dir()) {
        // If the path is no request either, this fails with a suggestion.
        workspace.select(std::slice::from_ref(&path))?;
        return Err(Error::new(Code::NotFound, format!("`{path}` is no folder.")).hint("Name a folder."));
    }
    Ok(path)
}

/// Lists the slugs that are taken in a folder, in lower case. Any file takes its slug, since a script or a body that
/// was left behind would become part of a new request.
pub fn slugs_in(workspace: &Workspace, folder: &str) -> Result<Vec<String>> {
    let directory = join(REQUESTS, folder);
    let listing =
        workspace.root.list(&directory).map_err(|cause| Error::io(format_args!("read {directory}"), cause))?;
    let stems = listing.files.iter().chain(&listing.folders).filter_map(|name| name.split('.').next());
    Ok(stems.map(str::to_lowercase).collect())
}

/// Returns the slug of `name`, numbered if it is taken in `folder`.
pub(super) fn unused_slug(workspace: &Workspace, folder: &str, name: &str) -> Result<String> {
    let taken = slugs_in(workspace, folder)?;
    Ok(names::unique_slug(name, |candidate| taken.iter().any(|slug| slug == candidate)))
}

/// Returns the path of `slug` in `folder`, and fails if that is taken or too deep.
pub(super) fn free_path(workspace: &Workspace, folder: &str, slug: &str) -> Result<String> {
    let path = join(folder, slug);
    if slugs_in(workspace, folder)?.contains(&slug.to_lowercase()) {
        return Err(Error::new(Code::Conflict, format!("`{path}` exists already."))
            .hint("Nothing was written. Choose another name."));
    }
    ensure_shallow(&path)?;
    Ok(path)
}

/// Fails for a path that lies so deep that it would not be listed.
pub(super) fn ensure_shallow(path: &str) -> Result<()> {
    if path.split('/').count() >= MAX_DEPTH {
        return Err(Error::new(Code::Limit, format!("`{path}` would lie {MAX_DEPTH} or more deep."))
            .hint("Choose a folder nearer the top."));
    }
    Ok(())
}

/// Returns the `_folder.toml` of the folder at `path` under `requests/`, relative to the workspace.
pub(super) fn folder_file(path: &str) -> String {
    join(&join(REQUESTS, path), Folder::FILE)
}
