//! A request's file, together with the folders and scripts around it.

use std::io;
use std::sync::Arc;

use echolot_proto::Result;

use crate::Root;
use crate::model::{Folder, Kind, Request, RequestFiles, read_request};
use crate::paths::{self, REQUESTS};
use crate::table::Parsed;

/// A request file, with the folders around it.
#[derive(Clone, Debug)]
pub struct SavedRequest {
    /// The request's slugs under `requests/`, such as `auth/sign-in`.
    pub path: String,
    /// The request's file, relative to the workspace.
    pub file: String,
    pub request: Parsed<Request>,
    /// The folders around the request, from `requests/` itself inwards.
    pub folders: Vec<Arc<Parsed<Folder>>>,
    /// The script files that run around the request, outermost first.
    pub scripts: Vec<String>,
}

/// The folders around a request, from `requests/` itself inwards.
pub(crate) type FolderChain = [Arc<Parsed<Folder>>];

impl SavedRequest {
    /// Returns the request, or the first error in its file or in a folder's. A broken folder file spoils the requests
    /// below it, since it may hold their auth.
    pub fn usable(&self) -> Result<&Request> {
        for folder in &self.folders {
            folder.usable()?;
        }
        self.request.usable()
    }

    /// Whether the nearest folder that has `agent-tools` makes the request a tool for agents.
    pub fn is_offered(&self) -> bool {
        offers_tools(&self.folders)
    }

    /// Returns the request's top folder, which is what a Postman collection becomes. That is empty if it is in none.
    pub fn collection(&self) -> &str {
        self.path.split_once('/').map_or("", |(top_folder, _)| top_folder)
    }

    /// Whether the request lies inside `folder`, which is a path under `requests/`, at any depth.
    pub fn is_under(&self, folder: &str) -> bool {
        paths::is_under(&self.path, folder)
    }

    /// Reads the request at `path` from the disk.
    pub(crate) fn load(root: &Root, folders: &FolderChain, path: &str, kind: Kind) -> Self {
        Self::load_with(root, folders, path, kind, |file| root.read_text(file))
    }

    /// Reads the request at `path`, and gets the text of its own file from `read_text`.
    pub(crate) fn load_with(
        root: &Root,
        folders: &FolderChain,
        path: &str,
        kind: Kind,
        read_text: impl FnOnce(&str) -> io::Result<String>,
    ) -> Self {
        let file = request_file(path, kind);
        let files = RequestFiles { root, request_file: &file, unwritten_body: None };
        let mut request = Parsed::of(&file, read_text(&file), |table| read_request(table, kind, &files));
        request.value.kind = kind;
        if request.value.name.is_empty() {
            request.value.name = paths::last_name(path).to_owned();
        }

        let mut scripts = folder_scripts(folders);
        for event in ["pre", "test"] {
            let script = format!("{REQUESTS}/{path}.{event}.js");
            if root.holds(&script) {
                scripts.push(script);
            }
        }
        Self { path: path.to_owned(), file, request, folders: folders.to_vec(), scripts }
    }
}

/// Returns the file that a request of this kind at `path` has, relative to the workspace.
pub(crate) fn request_file(path: &str, kind: Kind) -> String {
    format!("{REQUESTS}/{path}{}", kind.ending())
}

/// Returns the script files of all `folders`, outermost first.
pub(crate) fn folder_scripts(folders: &FolderChain) -> Vec<String> {
    folders.iter().flat_map(|folder| folder.value.scripts.clone()).collect()
}

/// Whether the requests inside `folders` are tools for agents. The nearest folder with `agent-tools` decides.
pub(crate) fn offers_tools(folders: &FolderChain) -> bool {
    folders.iter().rev().find_map(|folder| folder.value.agent_tools) == Some(true)
}
