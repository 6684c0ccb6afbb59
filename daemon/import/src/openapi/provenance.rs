//! Tells what of a request is still as its spec made it, and so is nobody's own choice.

use std::sync::Arc;

use echolot_proto::Result;
use echolot_workspace::edit::Document;
use echolot_workspace::model::{BodyFile, Kind};
use echolot_workspace::template::variable_names;
use echolot_workspace::{Root, Saved};

use super::lock::{Digests, Lock, digests};
use super::parts::{File, SAMPLE, SAMPLE_TEXT};

/// Parts that have no effect on what is sent. Changing one does not say that the request is meant to go out.
const WORDING: [&str; 2] = ["name", "docs"];

/// How a request compares with what the lock of its folder records for its operation.
pub struct Provenance {
    /// Someone has changed what it sends or checks, or has given it a capture, a setting or a script.
    pub is_edited: bool,
    pub has_example_body: bool,
    /// The variables whose `value` is the spec's example, as version 0.1.0 imported them.
    pub example_values: Vec<String>,
}

impl Provenance {
    /// `None` for a request that no import made.
    pub fn of(root: &Root, saved: &Saved) -> Result<Option<Self>> {
        let request = &saved.request.value;
        let Some(operation) = request.spec_operation.as_deref().filter(|_| request.kind == Kind::Http) else {
            return Ok(None);
        };
        let Some(locked) = locked_parts(root, saved, operation)? else { return Ok(None) };
        let stem = format!("requests/{}", saved.path);
        let file = File::new(Document::open(root, &saved.file)?, &stem);
        let current = digests(&file.parts(root));
        let is_unchanged = |part: &str| current.get(part) == locked.get(part);

        let mut parts = current.keys().chain(locked.keys()).filter(|part| !WORDING.contains(&part.as_str()));
        let has_own_script = saved.scripts.iter().any(|script| script.starts_with(&format!("{stem}.")));
        let has_settings = file.document.toml.contains_key("settings");
        let is_edited =
            !parts.all(|part| is_unchanged(part)) || !request.captures.is_empty() || has_settings || has_own_script;

        // A body with variables in it is only the frame for their values.
        let is_literal = |text: &str| variable_names(text).is_ok_and(|names| names.is_empty());
        let has_example_body = is_unchanged("body") && request.body.as_ref().is_some_and(|body| is_literal(&body.text));
        let unchanged_parts = current.keys().filter(|part| is_unchanged(part));
        let example_values =
            unchanged_parts.filter_map(|part| part.strip_prefix("value ")).map(str::to_owned).collect();
        Ok(Some(Self { is_edited, has_example_body, example_values }))
    }
}

/// Whether a file is the one that an import puts in the place of an upload, and nobody has written over it.
pub fn is_sample_upload(file: &BodyFile) -> bool {
    // Git may have changed its line end.
    let may_be_sample = file.path.ends_with(SAMPLE) && file.size <= SAMPLE_TEXT.len() as u64 + 1;
    may_be_sample && std::fs::read_to_string(&file.path).is_ok_and(|text| text.trim_end() == SAMPLE_TEXT.trim_end())
}

/// From the nearest lock around the request. One that was moved or copied out of its folder has none, so the locks of
/// the top folders, where imports go, come after that.
fn locked_parts(root: &Root, saved: &Saved, operation: &str) -> Result<Option<Digests>> {
    let parts_in = |lock: &Lock| {
        let by_id = || lock.operations.values().find(|locked| locked.id.as_deref() == Some(operation));
        lock.operations.get(operation).or_else(by_id).map(|locked| locked.parts.clone())
    };
    for folder in saved.folders.iter().rev() {
        if let Some(lock) = recall_lock(root, &folder.value.directory)? {
            return Ok(parts_in(&lock));
        }
    }
    let top_folders = root.list("requests").unwrap_or_default().folders;
    let mut locks = top_folders.iter().filter_map(|name| recall_lock(root, &format!("requests/{name}")).ok()?);
    Ok(locks.find_map(|lock| parts_in(&lock)))
}

/// A run asks once for each of its requests, and a large API's lock has megabytes.
fn recall_lock(root: &Root, directory: &str) -> Result<Option<Arc<Lock>>> {
    root.recall_up_to(u64::MAX, &Lock::file(directory), || Ok(Lock::read(root, directory)?.map(Arc::new)))
}
