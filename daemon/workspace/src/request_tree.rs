//! Walks the tree under `requests/` in the order in which its requests run.

use std::collections::{HashMap, HashSet};
use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use echolot_proto::workspace::{Diagnostic, Severity};

use crate::Root;
use crate::model::{Folder, Kind};
use crate::paths::{MAX_DEPTH, REQUESTS, join};
use crate::root::FolderListing;
use crate::saved_request::{FolderChain, SavedRequest};
use crate::table::{Parsed, unreadable};

/// Every request in running order, every folder, and what is wrong with the folders.
#[derive(Default)]
pub struct RequestTree {
    pub requests: Vec<SavedRequest>,
    pub folders: Vec<Arc<Parsed<Folder>>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// A request that the walk has come to, and whose file is not read yet.
pub(crate) struct UnreadRequest<'a> {
    pub folders: &'a FolderChain,
    pub path: &'a str,
    pub kind: Kind,
}

/// Reads every folder, and the requests that are wanted.
pub(crate) fn read_tree(root: &Root, is_wanted: impl Fn(&UnreadRequest) -> bool) -> RequestTree {
    let mut requests = Vec::new();
    let mut walk = TreeWalk::new(root);
    // This visitor never stops the walk.
    let _ = walk.visit_folder("", &mut |request| {
        if is_wanted(request) {
            requests.push(SavedRequest::load(root, request.folders, request.path, request.kind));
        }
        ControlFlow::Continue(())
    });
    RequestTree { requests, folders: walk.folders, diagnostics: walk.diagnostics }
}

/// Whether any request matches. No request after the first match is read.
pub(crate) fn any_request(root: &Root, is_match: impl Fn(&SavedRequest) -> bool) -> bool {
    let outcome = TreeWalk::new(root).visit_folder("", &mut |request| {
        let saved = SavedRequest::load(root, request.folders, request.path, request.kind);
        if is_match(&saved) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    outcome.is_break()
}

/// A callback that gets each request, and can stop the walk.
type RequestVisitor<'a> = &'a mut dyn FnMut(&UnreadRequest) -> ControlFlow<()>;

/// The state of one walk through the tree.
struct TreeWalk<'a> {
    root: &'a Root,
    /// The folders from `requests/` down to the one that is being visited.
    chain: Vec<Arc<Parsed<Folder>>>,
    /// The real path of each folder so far, since a link can lead to one again.
    visited: HashSet<PathBuf>,
    folders: Vec<Arc<Parsed<Folder>>>,
    diagnostics: Vec<Diagnostic>,
}

/// A request or a folder inside a folder.
struct FolderChild<'a> {
    slug: &'a str,
    /// A folder has no kind.
    request_kind: Option<Kind>,
}

impl<'a> TreeWalk<'a> {
    fn new(root: &'a Root) -> Self {
        Self { root, chain: Vec::new(), visited: HashSet::new(), folders: Vec::new(), diagnostics: Vec::new() }
    }

    /// Visits all that is in the folder at `path` under `requests/`.
    fn visit_folder(&mut self, path: &str, visit: RequestVisitor) -> ControlFlow<()> {
        let directory = join(REQUESTS, path);
        let listing = match self.list_once(&directory) {
            Ok(listing) => listing,
            Err(cause) => {
                self.diagnostics.push(unreadable(&directory, &cause));
                return ControlFlow::Continue(());
            }
        };
        let folder = Arc::new(Folder::load(self.root, &directory));
        self.diagnostics.extend_from_slice(&folder.diagnostics);
        self.diagnostics.extend(listing.files.iter().filter_map(|file| misnamed_warning(&directory, file)));
        self.folders.push(folder.clone());

        let children = children_in_order(&listing, &folder.value.order);
        self.chain.push(folder);
        for child in children {
            let child_path = join(path, child.slug);
            match child.request_kind {
                Some(kind) => visit(&UnreadRequest { folders: &self.chain, path: &child_path, kind })?,
                None => self.visit_folder(&child_path, visit)?,
            }
        }
        self.chain.pop();
        ControlFlow::Continue(())
    }

    /// Lists a folder, unless the walk has listed it already or is too deep.
    fn list_once(&mut self, directory: &str) -> io::Result<FolderListing> {
        let is_new = match self.root.confine(directory) {
            Ok(real) => self.visited.insert(real),
            Err(_) => true,
        };
        let listing = self.root.list(directory)?;
        if !is_new || self.chain.len() >= MAX_DEPTH {
            let cause = format!("it links to a folder listed already, or lies more than {MAX_DEPTH} deep");
            return Err(io::Error::other(cause));
        }
        Ok(listing)
    }
}

/// Returns a folder's requests and folders: first those that its `order` names, and then the rest by slug.
fn children_in_order<'a>(listing: &'a FolderListing, order: &[String]) -> Vec<FolderChild<'a>> {
    let mut children = Vec::new();
    for (slug, kind) in listing.files.iter().filter_map(|file| Kind::of_file(file)) {
        children.push(FolderChild { slug, request_kind: Some(kind) });
    }
    for slug in &listing.folders {
        children.push(FolderChild { slug, request_kind: None });
    }

    let mut ranks = HashMap::new();
    for (rank, slug) in order.iter().enumerate() {
        // A slug that is listed twice keeps its first place.
        ranks.entry(slug.as_str()).or_insert(rank);
    }
    children.sort_by_cached_key(|child| (ranks.get(child.slug).copied().unwrap_or(usize::MAX), child.slug));
    children
}

/// Warns of a TOML file among the requests that has no request's ending, which would be passed over without a word.
fn misnamed_warning(directory: &str, file: &str) -> Option<Diagnostic> {
    let stem = file.strip_suffix(".toml")?;
    if file == Folder::FILE || stem.contains('.') {
        return None;
    }
    Some(Diagnostic {
        severity: Severity::Warning,
        file: join(directory, file),
        line: None,
        message: "This file is not read as a request.".into(),
        remedy: format!("If it is one, rename it to {stem}.req.toml."),
    })
}
