//! Finds the requests that a linked folder has already, and the operation of each.

use std::collections::HashMap;

use echolot_proto::{Error, Result};
use echolot_workspace::model::Kind;
use echolot_workspace::{SavedRequest, Workspace};

use super::FolderLink;
use super::lock::SpecLock;

/// The folder's requests, by the method and path of their operations. A request that names no operation is taken for
/// the one that its URL matches, if that is new and has no other request.
pub(super) fn requests_by_operation(
    link: &FolderLink,
    workspace: &Workspace,
    lock: &SpecLock,
) -> Result<HashMap<String, Vec<SavedRequest>>> {
    let directory = link.directory();
    let mut requests = if workspace.root.holds(&directory) { workspace.requests_of(Kind::Http) } else { Vec::new() };
    requests.retain(|saved| follows_link(saved, link, &directory));
    // The requests that name their operation claim it first.
    requests.sort_by_key(|saved| saved.request.value.spec_operation.is_none());

    let mut by_key = HashMap::<_, Vec<_>>::new();
    for saved in requests {
        let request = &saved.request.value;
        let key = match &request.spec_operation {
            Some(named) if lock.operations.contains_key(named) => Some(named.clone()),
            Some(named) => link.spec.operation(named).map(|operation| operation.key()),
            None => {
                ensure_readable(&saved)?;
                let by_url = link.spec.operation_at(&request.method, &sample_path(&request.url));
                let key = by_url.map(|operation| operation.key());
                key.filter(|key| !by_key.contains_key(key) && !lock.operations.contains_key(key))
            }
        };
        if let Some(key) = key {
            by_key.entry(key).or_default().push(saved);
        }
    }
    Ok(by_key)
}

/// Whether a request lies in the linked folder, and neither it nor a folder in between names a spec of its own.
fn follows_link(saved: &SavedRequest, link: &FolderLink, directory: &str) -> bool {
    let mut in_between = saved.folders.iter().skip_while(|folder| folder.value.directory != directory).skip(1);
    saved.is_under(&link.folder)
        && in_between.all(|folder| folder.value.spec.is_none())
        && saved.request.value.spec.as_ref().is_none_or(|file| *file == link.file)
}

/// A request whose file is broken would count as deleted, and miss what the spec has changed for good.
fn ensure_readable(saved: &SavedRequest) -> Result<()> {
    let Err(error) = saved.request.usable() else { return Ok(()) };
    let message = format!("The folder has a request whose operation cannot be told. {}", error.message);
    Err(Error { message, ..error })
}

/// The path of a URL's template, with `1` for each segment that has a variable.
fn sample_path(url: &str) -> String {
    let address = url.split('?').next().unwrap_or_default();
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let segments = address.split('/').skip(1).map(|segment| if segment.contains("{{") { "1" } else { segment });
    segments.flat_map(|segment| ["/", segment]).collect()
}
