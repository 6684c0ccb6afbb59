//! The tree under `requests/`.

use std::collections::{HashMap, HashSet};
use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Code, Error, Result};

use crate::model::{Beside, Folder, Kind, Request};
use crate::table::{Parsed, unreadable};
use crate::workspace::half_changed;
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
}

/// The folders around a request, from `requests/` itself inwards.
type Chain = [Arc<Parsed<Folder>>];
/// Gets a request's folders, path and kind, before its file is read.
type Visit<'a> = &'a mut dyn FnMut(&Chain, &str, Kind) -> ControlFlow<()>;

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

    /// Its top folder, which is what a Postman collection becomes. Empty if it is in none.
    pub fn collection(&self) -> &str {
        self.path.split_once('/').unwrap_or_default().0
    }

    pub fn is_under(&self, folder: &str) -> bool {
        is_under(&self.path, folder)
    }

    fn load(root: &Root, folders: &Chain, path: &str, kind: Kind) -> Self {
        Self::load_with(root, folders, path, kind, |file| root.read_text(file))
    }

    fn load_with(
        root: &Root,
        folders: &Chain,
        path: &str,
        kind: Kind,
        read_text: impl FnOnce(&str) -> io::Result<String>,
    ) -> Self {
        let file = format!("{REQUESTS}/{path}{}", kind.ending());
        let beside = Beside { root, file: &file, unwritten: None };
        let mut request = Parsed::of(&file, read_text(&file), |table| Request::read(table, kind, &beside));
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
        self.root.read_settled(|| self.read_request(&path))?.ok_or_else(|| self.tree().not_found("request", &path))
    }

    fn read_request(&self, path: &str) -> Option<Saved> {
        let exists = |kind: &Kind| self.root.holds(&format!("{REQUESTS}/{path}{}", kind.ending()));
        let kind = Kind::ALL.iter().map(|(kind, ..)| *kind).find(exists)?;
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        // Opening a file wakes whatever watches the workspace. Only the text is kept, since a body may lie beside it.
        let recall = |file: &str| self.root.recall(file, || self.root.read_text(file));
        Some(Saved::load_with(&self.root, &self.folders_to(folder), path, kind, recall))
    }

    /// Cheaper than a [`Self::request`] that fails, which looks for a suggestion.
    pub fn has_request(&self, path: &str) -> bool {
        let exists = |path: String| {
            Kind::ALL.iter().any(|(kind, ..)| self.root.holds(&format!("{REQUESTS}/{path}{}", kind.ending())))
        };
        self.tidy_path(path).is_ok_and(exists)
    }

    /// The requests at or under each path, in the order given. With no path, all of them.
    pub fn select(&self, paths: &[String]) -> Result<Vec<Saved>> {
        if paths.is_empty() {
            return Ok(self.tree().requests);
        }
        let paths = paths.iter().map(|wanted| self.tidy_path(wanted)).collect::<Result<Vec<_>>>()?;
        let tree = self.tree_of(|_, path, _| paths.iter().any(|wanted| path == wanted || is_under(path, wanted)));
        let mut selected = Vec::new();
        for path in paths {
            let before = selected.len();
            selected.extend(tree.requests.iter().filter(|saved| saved.path == path || saved.is_under(&path)).cloned());
            if selected.len() == before && !self.root.path().join(REQUESTS).join(&path).is_dir() {
                return Err(self.tree().not_found("folder or request", &path));
            }
        }
        Ok(selected)
    }

    /// Whether one of `paths` is the request's own, and not just that of a folder around it.
    pub fn is_named_by(&self, paths: &[String], saved: &Saved) -> bool {
        paths.iter().any(|wanted| self.tidy_path(wanted).is_ok_and(|path| path == saved.path))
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
        self.tree_of(|_, _, _| true)
    }

    /// It reads no request of another kind.
    pub fn requests_of(&self, kind: Kind) -> Vec<Saved> {
        self.tree_of(|_, _, found| found == kind).requests
    }

    /// Those that are tools for agents. It reads no other.
    pub fn offered_requests(&self) -> Vec<Saved> {
        self.tree_of(|folders, _, _| offers(folders)).requests
    }

    /// It reads none after the first of which `holds` is true.
    pub fn any_request(&self, holds: impl Fn(&Saved) -> bool) -> bool {
        let visit: Visit = &mut |folders, path, kind| match holds(&Saved::load(&self.root, folders, path, kind)) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        Tree::default().walk(&self.root, "", &mut Vec::new(), visit).is_break()
    }

    /// With every folder, and only the requests that are wanted.
    fn tree_of(&self, is_wanted: impl Fn(&Chain, &str, Kind) -> bool) -> Tree {
        let tree = self.root.read_locked(|| self.read_tree(&is_wanted));
        tree.unwrap_or_else(|error| Tree { diagnostics: vec![half_changed(error)], ..Tree::default() })
    }

    fn read_tree(&self, is_wanted: impl Fn(&Chain, &str, Kind) -> bool) -> Tree {
        let (mut tree, mut requests) = (Tree::default(), Vec::new());
        let _ = tree.walk(&self.root, "", &mut Vec::new(), &mut |folders, path, kind| {
            requests.extend(is_wanted(folders, path, kind).then(|| Saved::load(&self.root, folders, path, kind)));
            ControlFlow::Continue(())
        });
        Tree { requests, ..tree }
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
    fn walk(&mut self, root: &Root, path: &str, chain: &mut Vec<Arc<Parsed<Folder>>>, visit: Visit) -> ControlFlow<()> {
        let directory = join(REQUESTS, path);
        let is_new = root.confine(&directory).map_or(true, |real| self.visited.insert(real));
        let listing = match root.list(&directory) {
            Ok(listing) if is_new && chain.len() < MAX_DEPTH => listing,
            outcome => {
                let cause = format!("it links to a folder listed already, or lies more than {MAX_DEPTH} deep");
                self.diagnostics.push(unreadable(&directory, &outcome.err().unwrap_or(io::Error::other(cause))));
                return ControlFlow::Continue(());
            }
        };
        let folder = Arc::new(Folder::load(root, &directory));
        self.diagnostics.extend(folder.diagnostics.clone());
        self.diagnostics.extend(listing.files.iter().filter_map(|file| misnamed(&directory, file)));
        self.folders.push(folder.clone());

        let requests =
            listing.files.iter().filter_map(|file| Kind::of_file(file)).map(|(slug, kind)| (slug, Some(kind)));
        let mut entries: Vec<_> = requests.chain(listing.folders.iter().map(|name| (name.as_str(), None))).collect();
        // Backwards, so that a slug that is listed twice keeps its first place.
        let order: HashMap<_, _> =
            folder.value.order.iter().enumerate().rev().map(|(n, it)| (it.as_str(), n)).collect();
        entries.sort_by_cached_key(|(slug, _)| (order.get(slug).copied().unwrap_or(usize::MAX), *slug));
        chain.push(folder.clone());
        for (slug, kind) in entries {
            match kind {
                Some(kind) => visit(chain, &join(path, slug), kind)?,
                None => self.walk(root, &join(path, slug), chain, visit)?,
            }
        }
        chain.pop();
        ControlFlow::Continue(())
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

fn is_under(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

fn offers(folders: &Chain) -> bool {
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
