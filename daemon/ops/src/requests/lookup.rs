//! Finds a saved request by either of its names: its path, or its id as a capability.

use echolot_proto::Result;
use echolot_workspace::{SavedRequest, Workspace};

/// Returns the capability id of the request at `path`.
pub fn id_of(path: &str) -> String {
    path.replace('/', ".")
}

/// Finds a saved request by its capability id, or by its exact path. No other file is read for this.
pub fn find_request(workspace: &Workspace, id: &str) -> Option<SavedRequest> {
    let exact = [id.replace('.', "/"), id.to_owned()].into_iter().find(|path| workspace.has_request(path));
    exact.and_then(|path| workspace.request(&path).ok())
}

/// Reads the request with this path or id, or fails with the nearest path.
pub fn request_by_path_or_id(workspace: &Workspace, wanted: &str) -> Result<SavedRequest> {
    if !wanted.contains('/')
        && !workspace.has_request(wanted)
        && let Some(saved) = find_request(workspace, wanted).or_else(|| find_by_dotted_id(workspace, wanted))
    {
        return Ok(saved);
    }
    workspace.request(wanted)
}

/// An id does not tell a dot in a file's name from one between folders, so this goes through all requests.
fn find_by_dotted_id(workspace: &Workspace, id: &str) -> Option<SavedRequest> {
    workspace.shown_tree().requests.into_iter().find(|saved| id_of(&saved.path) == id)
}
