//! Works on paths inside a workspace. They are text, relative, and separated by `/` on every platform.

use echolot_proto::{Error, Result};

/// The folder that holds all requests.
pub(crate) const REQUESTS: &str = "requests";
/// Folders under `requests/` nest at most this deep.
pub(crate) const MAX_DEPTH: usize = 32;

/// Joins two paths, of which either may be empty.
pub(crate) fn join(parent: &str, name: &str) -> String {
    if parent.is_empty() || name.is_empty() { format!("{parent}{name}") } else { format!("{parent}/{name}") }
}

/// Returns all of a path before its last name. That is empty for a path of one name.
pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub(crate) fn last_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Whether `path` lies inside `folder`, at any depth. Every path lies inside the empty one.
pub(crate) fn is_under(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// Fails unless a path is made of names alone, with no `.`, `..` or empty part.
pub(crate) fn ensure_plain(path: &str) -> Result<()> {
    if path.split('/').any(|part| matches!(part, "" | "." | "..") || part.contains('\0')) {
        return Err(Error::usage(format!("`{path}` is not a path inside the workspace."))
            .hint("Give it from the workspace's folder, without `..`."));
    }
    Ok(())
}
