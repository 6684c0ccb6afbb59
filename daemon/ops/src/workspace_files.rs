//! Small questions about a workspace's files that several features ask.

use std::path::Path;

use echolot_proto::{Error, Result};
use echolot_workspace::model::Variable;
use echolot_workspace::{MANIFEST, RequestTree, Root, Workspace};

/// Returns the folder of the innermost workspace that `file` lies in.
pub fn enclosing_workspace(file: &Path) -> Option<&Path> {
    file.ancestors().find(|folder| folder.join(MANIFEST).is_file())
}

/// Reads a text file of a workspace, with an error that names the file.
pub fn read_file(root: &Root, file: &str) -> Result<String> {
    root.read_text(file).map_err(|cause| Error::io(format_args!("read {file}"), cause))
}

/// Returns the variables that hold in every environment: those of the manifest, of folders and of requests.
pub fn shared_variables<'a>(workspace: &'a Workspace, tree: &'a RequestTree) -> impl Iterator<Item = &'a Variable> {
    let of_folders = tree.folders.iter().flat_map(|folder| &folder.value.variables);
    let of_requests = tree.requests.iter().flat_map(|saved| &saved.request.value.variables);
    workspace.manifest.value.variables.iter().chain(of_folders).chain(of_requests)
}
