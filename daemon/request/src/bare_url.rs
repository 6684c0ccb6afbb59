//! Finds the auth for a bare URL. An auth goes only to an origin to which a saved request sends it too.

use std::collections::HashSet;

use echolot_workspace::SavedRequest;
use echolot_workspace::model::Auth;

use crate::address::parse_url;
use crate::draft::{Draft, inherited_auth};
use crate::scope::Scope;

/// Gives the draft of a bare URL the workspace's auth, or else an imported folder's, if one belongs to its origin.
pub fn with_auth_of_origin(draft: Draft, scope: &Scope) -> Draft {
    let Some(origin) = draft.origin(scope) else { return draft };
    with_workspace_auth(&draft, scope, &origin).or_else(|| with_imported_auth(&draft, scope, &origin)).unwrap_or(draft)
}

fn with_workspace_auth(draft: &Draft, scope: &Scope, origin: &str) -> Option<Draft> {
    let (auth, auth_file) = inherited_auth(&scope.workspace, &draft.folders);
    if auth == Auth::None {
        return None;
    }
    let as_saved = scope.without_call();
    let sends_auth_there = |saved: &SavedRequest| {
        let Ok(other) = Draft::for_inspection(&scope.workspace, saved) else { return false };
        other.auth == auth && other.auth_file == auth_file && other.origin(&as_saved).as_deref() == Some(origin)
    };
    scope.workspace.any_request(sends_auth_there).then(|| Draft { auth, auth_file, ..draft.clone() })
}

/// Of several imported APIs at one origin, the one with the longest base path that the URL lies under counts. If that
/// leaves a doubt, none does, since one API's credential is not for another.
fn with_imported_auth(draft: &Draft, scope: &Scope, origin: &str) -> Option<Draft> {
    let address = draft.address(scope)?;
    let as_saved = scope.without_call();
    let mut seen = HashSet::new();
    let mut candidates = Vec::new();
    for saved in scope.workspace.requests_under_imported_auth() {
        let Some(depth) = depth_of_imported_auth(&saved) else { continue };
        let Ok(other) = Draft::for_inspection(&scope.workspace, &saved) else { continue };
        // Nearly all requests of a folder start alike, and one of those tells the origin of all.
        let is_new = seen.insert((other.auth_file.clone(), other.base_template().to_owned()));
        if !is_new || other.origin(&as_saved).as_deref() != Some(origin) {
            continue;
        }
        let base_url = parse_url(&other.base(&as_saved)).ok();
        let matched_length = base_url.and_then(|base_url| length_of_base(base_url.path(), address.path()));
        // The auth may use its folder's variables, and those must not lead the URL elsewhere.
        let folders = saved.folders[..=depth].to_vec();
        let signed = Draft { auth: other.auth, auth_file: other.auth_file, folders, ..draft.clone() };
        if signed.address(scope).is_some_and(|url| url.origin() == address.origin()) {
            candidates.push((matched_length, signed));
        }
    }
    let longest = candidates.iter().map(|(length, _)| *length).max()?;
    candidates.retain(|(length, _)| *length == longest);
    let (_, best) = candidates.pop()?;
    candidates.iter().all(|(_, other)| other.auth == best.auth).then_some(best)
}

/// The place among a request's folders of the one whose auth it inherits, if that is an imported folder.
fn depth_of_imported_auth(saved: &SavedRequest) -> Option<usize> {
    let request = &saved.request.value;
    if request.auth != Auth::Inherit || request.mcp.is_some() {
        return None;
    }
    let depth = saved.folders.iter().rposition(|folder| folder.value.auth != Auth::Inherit)?;
    let folder = &saved.folders[depth].value;
    (folder.is_imported() && folder.auth != Auth::None).then_some(depth)
}

/// The length of `base_path`, if `path` lies under it.
fn length_of_base(base_path: &str, path: &str) -> Option<usize> {
    let base_path = base_path.trim_end_matches('/');
    let rest = path.strip_prefix(base_path)?;
    (rest.is_empty() || rest.starts_with('/')).then_some(base_path.len())
}
