//! The methods of a workspace that find requests: one by its path, a selection, or the whole tree.

use std::sync::Arc;

use echolot_proto::{Code, Error, Result};

use crate::model::{Auth, Folder, Kind};
use crate::paths::{self, MAX_DEPTH, REQUESTS, join};
use crate::request_tree::{self, RequestTree, UnreadRequest};
use crate::saved_request::{SavedRequest, offers_tools, request_file};
use crate::table::Parsed;
use crate::{Workspace, file_cache, names, transaction};

impl Workspace {
    /// Reads one request. `wanted` is a path such as `auth/sign-in`, or the request's file.
    pub fn request(&self, wanted: &str) -> Result<SavedRequest> {
        let path = self.normalize_path(wanted)?;
        let saved = transaction::read_settled(&self.root, || self.read_request(&path))?;
        saved.ok_or_else(|| not_found(&self.shown_tree(), "request", &path))
    }

    fn read_request(&self, path: &str) -> Option<SavedRequest> {
        let kind = self.kind_at(path)?;
        let folders = self.folders_to(paths::parent(path));
        // Opening a file wakes whatever watches the workspace. Only the text is cached, since a body may lie beside it.
        let read_text = |file: &str| file_cache::read(&self.root, file, || self.root.read_text(file));
        Some(SavedRequest::load_with(&self.root, &folders, path, kind, read_text))
    }

    /// Returns the kind of the request at `path`, if there is one.
    fn kind_at(&self, path: &str) -> Option<Kind> {
        Kind::ALL.into_iter().find(|kind| self.root.holds(&request_file(path, *kind)) && !self.hidden.contains(path))
    }

    /// Whether a request exists. This is cheaper than a [`Self::request`] that fails, which looks for a suggestion.
    pub fn has_request(&self, path: &str) -> bool {
        self.normalize_path(path).is_ok_and(|path| self.kind_at(&path).is_some())
    }

    /// Reads the requests at or under each path, in the order given. With no path, it reads all of them.
    pub fn select(&self, wanted: &[String]) -> Result<Vec<SavedRequest>> {
        if wanted.is_empty() {
            return Ok(self.shown_tree().requests);
        }
        let wanted = wanted.iter().map(|path| self.normalize_path(path)).collect::<Result<Vec<_>>>()?;
        let is_wanted = |request: &UnreadRequest| wanted.iter().any(|path| is_at_or_under(request.path, path));
        let tree = self.tree_with(|request| is_wanted(request) && !self.hidden.contains(request.path));
        let mut selected = Vec::new();
        for path in wanted {
            let count_before = selected.len();
            selected.extend(tree.requests.iter().filter(|saved| is_at_or_under(&saved.path, &path)).cloned());
            if selected.len() == count_before && !self.root.path().join(REQUESTS).join(&path).is_dir() {
                return Err(not_found(&self.shown_tree(), "folder or request", &path));
            }
        }
        Ok(selected)
    }

    /// Whether one of `paths` is the request's own, and not just that of a folder around it.
    pub fn is_named_by(&self, paths: &[String], saved: &SavedRequest) -> bool {
        paths.iter().any(|wanted| self.normalize_path(wanted).is_ok_and(|path| path == saved.path))
    }

    /// Whether more than `limit` files and folders lie under `requests/`. No file is read for this.
    pub fn has_more_files_than(&self, limit: usize) -> bool {
        let mut unlisted = vec![REQUESTS.to_owned()];
        let mut count = 0;
        while let Some(folder) = unlisted.pop() {
            let listing = self.root.list(&folder).unwrap_or_default();
            count += listing.files.len() + listing.folders.len();
            if count > limit {
                return true;
            }
            unlisted.extend(listing.folders.iter().map(|name| join(&folder, name)));
        }
        false
    }

    /// Reads every folder and request.
    pub fn tree(&self) -> RequestTree {
        self.tree_with(|_| true)
    }

    /// Reads every folder, and the requests that are not [hidden](Self::hidden).
    pub fn shown_tree(&self) -> RequestTree {
        self.tree_with(|request| !self.hidden.contains(request.path))
    }

    /// Whether a [hidden](Self::hidden) request lies at or under a path.
    pub fn hides_any_at(&self, wanted: &str) -> bool {
        let Ok(path) = self.normalize_path(wanted) else { return false };
        let is_hidden =
            |request: &UnreadRequest| is_at_or_under(request.path, &path) && self.hidden.contains(request.path);
        !self.hidden.is_empty() && !self.tree_with(is_hidden).requests.is_empty()
    }

    /// Reads the requests of one kind, and no others.
    pub fn requests_of(&self, kind: Kind) -> Vec<SavedRequest> {
        self.tree_with(|request| request.kind == kind).requests
    }

    /// Reads the requests that are tools for agents, and no others.
    pub fn offered_requests(&self) -> Vec<SavedRequest> {
        self.tree_with(|request| offers_tools(request.folders)).requests
    }

    /// Reads the requests in the [imported](Folder::is_imported) folders that have a credential, and no others.
    pub fn requests_under_imported_auth(&self) -> Vec<SavedRequest> {
        let has_imported_auth =
            |folder: &Folder| folder.is_imported() && !matches!(folder.auth, Auth::Inherit | Auth::None);
        self.tree_with(|request| request.folders.iter().any(|folder| has_imported_auth(&folder.value))).requests
    }

    /// Whether any request matches. No request after the first match is read.
    pub fn any_request(&self, is_match: impl Fn(&SavedRequest) -> bool) -> bool {
        request_tree::any_request(&self.root, is_match)
    }

    /// Reads every folder, and only the requests that are wanted. No change is made meanwhile.
    fn tree_with(&self, is_wanted: impl Fn(&UnreadRequest) -> bool) -> RequestTree {
        match transaction::read_locked(&self.root, || request_tree::read_tree(&self.root, &is_wanted)) {
            Ok(tree) => tree,
            Err(error) => RequestTree { diagnostics: vec![transaction::half_changed(error)], ..RequestTree::default() },
        }
    }

    /// Reads `requests/` itself, then each folder on the way to `folder`.
    pub fn folders_to(&self, folder: &str) -> Vec<Arc<Parsed<Folder>>> {
        let mut directory = REQUESTS.to_owned();
        let mut folders = vec![Arc::new(Folder::load(&self.root, &directory))];
        for name in folder.split('/').filter(|name| !name.is_empty()) {
            directory = join(&directory, name);
            folders.push(Arc::new(Folder::load(&self.root, &directory)));
        }
        folders
    }

    /// Turns what someone typed into a path under `requests/`. It accepts a leading `requests/`, a file's ending and
    /// stray slashes, and refuses what could lead elsewhere.
    pub(crate) fn normalize_path(&self, wanted: &str) -> Result<String> {
        let wanted = Kind::of_file(wanted).map_or(wanted, |(path, _)| path).trim();
        let mut parts: Vec<_> = wanted.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.iter().any(|part| part.starts_with('.') || part.contains('\0')) || parts.len() > MAX_DEPTH {
            return Err(Error::usage(format!("`{wanted}` is not a path inside the workspace."))
                .hint("A path is the names under requests/, such as auth/sign-in."));
        }
        if parts.first() == Some(&REQUESTS) && !self.root.holds("requests/requests") && parts.len() > 1 {
            parts.remove(0);
        }
        Ok(parts.join("/"))
    }
}

fn is_at_or_under(path: &str, wanted: &str) -> bool {
    path == wanted || paths::is_under(path, wanted)
}

/// Words the error for a `path` that leads to nothing. `noun` says what was looked for.
fn not_found(tree: &RequestTree, noun: &str, path: &str) -> Error {
    let hint = match tree.requests.iter().find(|saved| saved.is_under(path)) {
        Some(inside) => format!("That is a folder. Name a request in it, such as `{}`.", inside.path),
        None => {
            let requests = tree.requests.iter().map(|saved| saved.path.as_str());
            let folders = tree.folders.iter().filter_map(|folder| folder.value.directory.strip_prefix("requests/"));
            names::did_you_mean(path, requests.chain(folders))
                .unwrap_or_else(|| "A path is the file's name under requests/, without .req.toml.".into())
        }
    };
    Error::new(Code::NotFound, format!("There is no {noun} `{path}`.")).hint(hint)
}
