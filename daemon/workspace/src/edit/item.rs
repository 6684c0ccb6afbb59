//! An item is what can be moved, copied and deleted: a request with its files, or a folder with all that is in it.

use echolot_proto::{Error, Result};

use super::change::Change;
use super::folder::{existing_folder, folder_file};
use super::references::{RequestRenames, rename_in_scripts};
use crate::model::Kind;
use crate::paths::{self, REQUESTS, join};
use crate::{Root, SavedRequest, Workspace};

/// A request or a folder, with all of the workspace's requests sorted into those inside and outside of it.
pub(super) struct TreeItem {
    /// The item's path under `requests/`.
    pub path: String,
    /// The item's own TOML file, which a folder may lack.
    pub file: String,
    /// What makes up the item on the disk: a request's files, or the folder.
    pub parts: Vec<String>,
    /// The request itself, or the requests in the folder.
    pub requests: Vec<SavedRequest>,
    /// The requests of the rest of the workspace.
    pub others: Vec<SavedRequest>,
}

/// Says whether a request still answers to its old name after a change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OldName {
    Kept,
    Lost,
}

impl TreeItem {
    /// Finds an item. Where a request and a folder have one path, a closing `/` means the folder.
    pub fn find(workspace: &Workspace, wanted: &str) -> Result<Self> {
        let path = workspace.normalize_path(wanted)?;
        let all = workspace.tree().requests;
        if !wanted.ends_with('/')
            && let Some(request) = all.iter().find(|saved| saved.path == path)
        {
            let file = request.file.clone();
            let parts = files_of_request(&workspace.root, &file, paths::last_name(&path))?;
            let (requests, others) = all.into_iter().partition(|saved| saved.file == file);
            return Ok(Self { path, file, parts, requests, others });
        }
        let path = existing_folder(workspace, &path)?;
        let (requests, others) = all.into_iter().partition(|saved| saved.is_under(&path));
        Ok(Self { file: folder_file(&path), parts: vec![join(REQUESTS, &path)], path, requests, others })
    }

    /// Returns the path of the folder that the item is in.
    pub fn parent(&self) -> &str {
        paths::parent(&self.path)
    }

    pub fn slug(&self) -> &str {
        paths::last_name(&self.path)
    }

    /// Whether `file` is one of the item's parts, or lies inside one.
    pub fn contains(&self, file: &str) -> bool {
        self.parts.iter().any(|part| file == part || paths::is_under(file, part))
    }

    /// Returns where `file` is once the item is at `new_path`. A file outside the item stays where it is.
    pub fn file_after_move(&self, file: &str, new_path: &str) -> String {
        match file.strip_prefix(&join(REQUESTS, &self.path)) {
            Some(rest) if self.contains(file) => format!("{REQUESTS}/{new_path}{rest}"),
            _ => file.to_owned(),
        }
    }

    /// Returns the path of each of the item's requests once the item is at `new_path`.
    pub fn paths_after_move(&self, new_path: &str) -> RequestRenames {
        let mut renames = RequestRenames::new();
        for saved in &self.requests {
            let rest = &saved.path[self.path.len()..];
            renames.insert(saved.path.clone(), format!("{new_path}{rest}"));
        }
        renames
    }

    /// Yields every request of the workspace, the item's own first.
    pub fn all_requests(&self) -> impl Iterator<Item = &SavedRequest> {
        self.requests.iter().chain(&self.others)
    }

    /// Returns the name of the request that the item is, if no other request in its collection has that name.
    pub fn name_unique_in_collection(&self) -> Option<&str> {
        let own = self.own_request()?;
        unique_name(own, self.others.iter().filter(|other| other.collection() == own.collection()))
    }

    /// Returns the name of the request that the item is, if no other request at all has that name.
    fn name_unique_in_workspace(&self) -> Option<&str> {
        unique_name(self.own_request()?, self.others.iter())
    }

    /// Returns the request that the item is, or `None` for a folder.
    fn own_request(&self) -> Option<&SavedRequest> {
        self.requests.first().filter(|saved| saved.file == self.file)
    }

    /// Points each `setNextRequest` to the item, in the scripts of `requests`, at where the item will be.
    ///
    /// A name that is lost becomes a path and not the new name, since a name is any text and would go into code.
    pub fn redirect_jumps<'a>(
        &self,
        root: &Root,
        requests: impl Iterator<Item = &'a SavedRequest>,
        new_path: &str,
        old_name: OldName,
        change: &mut Change,
    ) {
        let new_paths = self.paths_after_move(new_path);
        let own_collection = self.requests.first().map(SavedRequest::collection);
        // A script looks for a name in its own collection first.
        let name_from_inside = self.name_unique_in_collection();
        let name_from_outside = self.name_unique_in_workspace();
        let new_target = |script: &str, target: &str| {
            if let Some(path) = new_paths.get(target) {
                return Some(path.clone());
            }
            let is_inside = own_collection == Some(collection_of_script(script));
            let name = if is_inside { name_from_inside } else { name_from_outside };
            (old_name == OldName::Lost && name == Some(target)).then(|| new_path.to_owned())
        };
        rename_in_scripts(root, requests, new_target, change);
    }
}

/// Lists a request's own `file` and the scripts, query and bodies beside it that carry its `slug`.
fn files_of_request(root: &Root, file: &str, slug: &str) -> Result<Vec<String>> {
    let directory = paths::parent(file);
    let listing = root.list(directory).map_err(|cause| Error::io(format_args!("read {directory}"), cause))?;
    let names = listing.files.iter().filter(|name| *name == paths::last_name(file) || is_companion(name, slug));
    Ok(names.map(|name| join(directory, name)).collect())
}

/// Whether the file `name` is a script, the query or a body of the request `slug`, and not itself a request.
fn is_companion(name: &str, slug: &str) -> bool {
    let Some(ending) = name.strip_prefix(slug) else { return false };
    let has_companion_ending = matches!(ending, ".pre.js" | ".test.js" | ".graphql") || ending.starts_with(".body.");
    has_companion_ending && Kind::of_file(name).is_none()
}

fn unique_name<'a>(own: &'a SavedRequest, mut rivals: impl Iterator<Item = &'a SavedRequest>) -> Option<&'a str> {
    let name = own.request.value.name.as_str();
    rivals.all(|rival| rival.request.value.name != name).then_some(name)
}

/// Returns the top folder under `requests/` that a script's file is in, which is empty if it is in none.
fn collection_of_script(file: &str) -> &str {
    paths::parent(file).split('/').nth(1).unwrap_or_default()
}
