//! The tree under `requests/`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Code, Error, Result};

use crate::model::{Beside, Folder, Kind, Request};
use crate::table::{Parsed, unreadable};
use crate::{Root, Workspace, names};

pub(crate) const REQUESTS: &str = "requests";
pub(crate) const MAX_DEPTH: usize = 32;

/// A request file, with the folders around it.
#[derive(Clone, Debug)]
pub struct Saved {
    /// Its slugs under `requests/`, such as `auth/sign-in`.
    pub path: String,
    /// Relative to the workspace.
    pub file: String,
    pub request: Parsed<Request>,
    /// From `requests/` itself inwards.
    pub folders: Vec<Arc<Parsed<Folder>>>,
    /// The script files that run around it, outermost first.
    pub scripts: Vec<String>,
}

/// Every request in running order, and what is wrong with the folders.
#[derive(Default)]
pub struct Tree {
    pub requests: Vec<Saved>,
    pub folders: Vec<Arc<Parsed<Folder>>>,
    pub diagnostics: Vec<Diagnostic>,
    visited: HashSet<PathBuf>,
    only: Option<Kind>,
    only_offered: bool,
}

impl Saved {
    /// A broken folder file spoils the requests below it, since it may hold their auth.
    pub fn usable(&self) -> Result<&Request> {
        self.folders.iter().try_for_each(|folder| folder.usable().map(drop))?;
        self.request.usable()
    }

    /// Whether the nearest folder that has `agent-tools` makes it a tool.
    pub fn is_offered(&self) -> bool {
        offers(&self.folders)
    }

    pub fn is_under(&self, folder: &str) -> bool {
        folder.is_empty() || self.path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
    }

    fn load(root: &Root, folders: &[Arc<Parsed<Folder>>], path: &str, kind: Kind) -> Self {
        let file = format!("{REQUESTS}/{path}{}", kind.ending());
        let beside = Beside { root, file: &file, unwritten: None };
        let mut request = Parsed::read(root, &file, |table| Request::read(table, kind, &beside));
        request.value.kind = kind;
        if request.value.name.is_empty() {
            request.value.name = path.rsplit('/').next().unwrap_or(path).to_owned();
        }
        let own_scripts = ["pre", "test"].map(|event| format!("{REQUESTS}/{path}.{event}.js"));
        let scripts = folders.iter().flat_map(|folder| folder.value.scripts.clone());
        let scripts = scripts.chain(own_scripts.into_iter().filter(|script| root.holds(script))).collect();
        Self { path: path.to_owned(), file, request, folders: folders.to_vec(), scripts }
    }
}

impl Workspace {
    /// Takes a path such as `auth/sign-in`, or the request's file.
    pub fn request(&self, wanted: &str) -> Result<Saved> {
        let path = self.tidy_path(wanted)?;
        let exists = |kind: &Kind| self.root.holds(&format!("{REQUESTS}/{path}{}", kind.ending()));
        let Some(kind) = Kind::ALL.iter().map(|(kind, ..)| *kind).find(exists) else {
            return Err(self.tree().not_found("request", &path));
        };
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        Ok(Saved::load(&self.root, &self.folders_to(folder), &path, kind))
    }

    /// The requests at or under each path, in the order given. With no path, all of them.
    pub fn select(&self, paths: &[String]) -> Result<Vec<Saved>> {
        let tree = self.tree();
        if paths.is_empty() {
            return Ok(tree.requests);
        }
        let mut selected = Vec::new();
        for wanted in paths {
            let path = self.tidy_path(wanted)?;
            let before = selected.len();
            selected.extend(tree.requests.iter().filter(|saved| saved.path == path || saved.is_under(&path)).cloned());
            if selected.len() == before && !self.root.path().join(REQUESTS).join(&path).is_dir() {
                return Err(tree.not_found("folder or request", &path));
            }
        }
        Ok(selected)
    }

    /// Under `requests/`. It reads none of them.
    pub fn has_more_files_than(&self, limit: usize) -> bool {
        let (mut folders, mut seen) = (vec![REQUESTS.to_owned()], 0);
        while let Some(folder) = folders.pop().filter(|_| seen <= limit) {
            let listing = self.root.list(&folder).unwrap_or_default();
            seen += listing.files.len() + listing.folders.len();
            folders.extend(listing.folders.iter().map(|name| join(&folder, name)));
        }
        seen > limit
    }

    pub fn tree(&self) -> Tree {
        let mut tree = Tree::default();
        tree.walk(&self.root, "", &mut Vec::new());
        tree
    }

    /// It reads no request of another kind.
    pub fn requests_of(&self, kind: Kind) -> Vec<Saved> {
        let mut tree = Tree { only: Some(kind), ..Tree::default() };
        tree.walk(&self.root, "", &mut Vec::new());
        tree.requests
    }

    /// Those that are tools for agents. It reads no other.
    pub fn offered_requests(&self) -> Vec<Saved> {
        let mut tree = Tree { only_offered: true, ..Tree::default() };
        tree.walk(&self.root, "", &mut Vec::new());
        tree.requests
    }

    /// `requests/` itself, then each folder on the way to `folder`.
    pub fn folders_to(&self, folder: &str) -> Vec<Arc<Parsed<Folder>>> {
        let mut directory = String::new();
        let parts = [REQUESTS].into_iter().chain(folder.split('/').filter(|part| !part.is_empty()));
        let load = |part| {
            directory = join(&directory, part);
            Arc::new(Folder::load(&self.root, &directory))
        };
        parts.map(load).collect()
    }

    /// Accepts a leading `requests/`, a file's ending and stray slashes. Refuses what could lead elsewhere.
    pub(crate) fn tidy_path(&self, wanted: &str) -> Result<String> {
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

impl Tree {
    fn walk(&mut self, root: &Root, path: &str, chain: &mut Vec<Arc<Parsed<Folder>>>) {
        let directory = join(REQUESTS, path);
        let is_new = root.confine(&directory).map_or(true, |real| self.visited.insert(real));
        let listing = match root.list(&directory) {
            Ok(listing) if is_new && chain.len() < MAX_DEPTH => listing,
            outcome => {
                let cause = format!("it links to a folder listed already, or lies more than {MAX_DEPTH} deep");
                return self
                    .diagnostics
                    .push(unreadable(&directory, &outcome.err().unwrap_or(std::io::Error::other(cause))));
            }
        };
        let folder = Arc::new(Folder::load(root, &directory));
        self.diagnostics.extend(folder.diagnostics.clone());
        self.diagnostics.extend(listing.files.iter().filter_map(|file| misnamed(&directory, file)));
        self.folders.push(folder.clone());

        let requests =
            listing.files.iter().filter_map(|file| Kind::of_file(file)).map(|(slug, kind)| (slug, Some(kind)));
        let mut entries: Vec<_> = requests.chain(listing.folders.iter().map(|name| (name.as_str(), None))).collect();
        let order = &folder.value.order;
        entries
            .sort_by_cached_key(|(slug, _)| (order.iter().position(|each| each == slug).unwrap_or(usize::MAX), *slug));
        chain.push(folder.clone());
        let is_left_out = self.only_offered && !offers(chain);
        for (slug, kind) in entries {
            match kind {
                Some(kind) if is_left_out || self.only.is_some_and(|only| only != kind) => {}
                Some(kind) => self.requests.push(Saved::load(root, chain, &join(path, slug), kind)),
                None => self.walk(root, &join(path, slug), chain),
            }
        }
        chain.pop();
    }

    fn not_found(&self, what: &str, path: &str) -> Error {
        let inside: Vec<_> =
            self.requests.iter().filter(|saved| saved.is_under(path)).map(|saved| &*saved.path).collect();
        let folders = self.folders.iter().filter_map(|folder| folder.value.directory.strip_prefix("requests/"));
        let known = self.requests.iter().map(|saved| saved.path.as_str()).chain(folders);
        let hint = match inside.first() {
            Some(first) => format!("That is a folder. Name a request in it, such as `{first}`."),
            None => names::did_you_mean(path, known)
                .unwrap_or_else(|| "A path is the file's name under requests/, without .req.toml.".into()),
        };
        Error::new(Code::NotFound, format!("There is no {what} `{path}`.")).hint(hint)
    }
}

fn offers(folders: &[Arc<Parsed<Folder>>]) -> bool {
    folders.iter().rev().find_map(|folder| folder.value.agent_tools) == Some(true)
}

/// A TOML file among the requests that has no request's ending would be passed over without a word.
fn misnamed(directory: &str, file: &str) -> Option<Diagnostic> {
    let stem = file.strip_suffix(".toml").filter(|stem| file != Folder::FILE && !stem.contains('.'))?;
    Some(Diagnostic {
        severity: Severity::Warning,
        file: join(directory, file),
        line: None,
        message: "This file is not read as a request.".into(),
        remedy: format!("If it is one, rename it to {stem}.req.toml."),
    })
}

pub(crate) fn join(parent: &str, name: &str) -> String {
    [parent, name].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
}
