//! Tells what of a request is still as its spec made it, and so is nobody's own choice.

use std::sync::Arc;

use echolot_proto::Result;
use echolot_workspace::edit::TomlDocument;
use echolot_workspace::file_cache;
use echolot_workspace::model::{Kind, Target, Variable};
use echolot_workspace::{Root, SavedRequest};

use super::lock::{LockedOperation, PartDifferences, SpecLock};
use super::parts::{FileParts, PartedFile, is_wording, value_of};
use super::spelling::{is_literal, meaning};

/// How many folders below `requests/` the lock of a moved request is looked for.
const SEARCH_DEPTH: usize = 2;

/// How a request compares with what the lock of its folder records for its operation.
pub struct Provenance {
    /// Someone has changed what the request sends or checks, or has given it a capture, a setting or a script.
    pub is_edited: bool,
    /// The body is still the spec's example.
    pub has_example_body: bool,
    /// The variables whose `value` is the spec's example, as version 0.1.0 imported them.
    pub example_values: Vec<String>,
}

impl Provenance {
    /// The provenance of a request, or `None` if no import made it.
    pub fn of(root: &Root, saved: &SavedRequest) -> Result<Option<Self>> {
        let request = &saved.request.value;
        let Some(operation) = &request.spec_operation else { return Ok(None) };
        if request.kind != Kind::Http {
            return Ok(None);
        }
        let on_disk = RequestOnDisk::read(root, saved)?;
        // Only the nearest linked folder counts. A lock further out is that of another spec.
        for folder in saved.folders.iter().rev() {
            if let Some(lock) = cached_lock(root, &folder.value.directory)? {
                match lock.find_operation(operation) {
                    Some(record) => return Ok(Some(on_disk.compared_with(record))),
                    None => break,
                }
            }
            if folder.value.spec.is_some() {
                return Self::from_other_locks(root, &on_disk, operation, SearchReason::LockIsMissing);
            }
        }
        Self::from_other_locks(root, &on_disk, operation, SearchReason::RequestIsElsewhere)
    }

    /// Looks for the operation's record in all locks of the workspace.
    fn from_other_locks(
        root: &Root,
        request: &RequestOnDisk,
        operation: &str,
        reason: SearchReason,
    ) -> Result<Option<Self>> {
        let directories = searched_directories(root);
        let locks: Vec<_> =
            directories.iter().filter_map(|directory| cached_lock(root, directory).transpose()).collect();
        let mut records: Vec<_> = locks.iter().flatten().filter_map(|lock| lock.find_operation(operation)).collect();
        // Two APIs can have the same operation. Their URLs then start with different variables.
        let is_recognised = records.iter().any(|record| request.has_url_of(record));
        if is_recognised {
            records.retain(|record| request.has_url_of(record));
        } else if reason == SearchReason::RequestIsElsewhere
            && let Some(error) = locks.iter().find_map(|lock| lock.as_ref().err())
        {
            // The lock that cannot be read may be the request's own.
            return Err(error.clone());
        }
        let mut candidates: Vec<_> = records.into_iter().map(|record| request.compared_with(record)).collect();
        if reason == SearchReason::LockIsMissing && !is_recognised {
            candidates.push(request.presumed_provenance());
        }
        Ok(candidates.into_iter().reduce(Self::stricter))
    }

    /// Combines two judgements so that what either takes for an example is one.
    fn stricter(mut self, other: Self) -> Self {
        self.is_edited &= other.is_edited;
        self.has_example_body |= other.has_example_body;
        self.example_values.extend(other.example_values);
        self
    }
}

/// Why the folders around a request have no record of it.
#[derive(Clone, Copy, PartialEq)]
enum SearchReason {
    /// The request was moved or copied out of its spec's folder.
    RequestIsElsewhere,
    /// The request lies in a spec's folder, and that has no lock.
    LockIsMissing,
}

/// A request as its files have it.
pub(super) struct RequestOnDisk<'a> {
    saved: &'a SavedRequest,
    parts: FileParts,
    /// The request has a capture, a setting or a script, none of which an import writes.
    has_additions: bool,
}

impl<'a> RequestOnDisk<'a> {
    pub fn read(root: &Root, saved: &'a SavedRequest) -> Result<Self> {
        let stem = format!("requests/{}", saved.path);
        let file = PartedFile::new(TomlDocument::open(root, &saved.file)?, &stem);
        let has_own_script = saved.scripts.iter().any(|script| script.starts_with(&format!("{stem}.")));
        let has_settings = file.document.toml.contains_key("settings");
        let has_additions = !saved.request.value.captures.is_empty() || has_settings || has_own_script;
        Ok(Self { saved, parts: file.parts(root), has_additions })
    }

    /// The provenance without a lock. Nothing can show an edit of a part then, so all that looks like an import's work
    /// counts as that.
    pub fn presumed_provenance(&self) -> Provenance {
        let request = &self.saved.request.value;
        let only_checks_spec = matches!(&request.assertions[..], [only] if only.target == Target::Openapi);
        let is_untouched = only_checks_spec && !self.has_additions;
        let examples = request.variables.iter().filter(|variable| looks_imported(variable));
        Provenance {
            is_edited: !is_untouched,
            has_example_body: is_untouched && self.has_literal_body(),
            example_values: examples.map(|variable| variable.name.clone()).collect(),
        }
    }

    /// The parts that are not as the spec had them. The wording does not count, since changing it does not say that the
    /// request is meant to go out.
    pub fn differences(&self, record: &LockedOperation) -> PartDifferences {
        let current = record.digests_of(&self.parts);
        let base = record.base_for(&self.parts);
        let mut differences = PartDifferences::new();
        for part in current.keys().chain(base.keys()) {
            if !is_wording(part) && current.get(part) != base.get(part) {
                let current_meaning = value_of(&self.parts, part).map(|value| meaning(part, value));
                differences.insert((part.clone(), current_meaning));
            }
        }
        differences
    }

    fn compared_with(&self, record: &LockedOperation) -> Provenance {
        let differences = self.differences(record);
        let edits: Vec<_> = differences.difference(&record.presumed).map(|(part, _)| part.as_str()).collect();
        let mut example_values = Vec::new();
        for variable in self.saved.request.value.variables.iter().filter(|variable| variable.example.is_none()) {
            let part = format!("value {}", variable.name);
            let is_as_recorded =
                record.parts.contains_key(&part) && differences.iter().all(|(other, _)| *other != part);
            let is_presumed = looks_imported(variable) && !edits.contains(&part.as_str());
            if is_as_recorded || is_presumed {
                example_values.push(variable.name.clone());
            }
        }
        Provenance {
            is_edited: !edits.is_empty() || self.has_additions,
            has_example_body: !edits.contains(&"body") && self.has_literal_body(),
            example_values,
        }
    }

    fn has_url_of(&self, record: &LockedOperation) -> bool {
        record.digests_of(&self.parts).get("url") == record.parts.get("url")
    }

    /// Whether the body is plain text. A body with variables in it is only the frame for their values.
    fn has_literal_body(&self) -> bool {
        self.saved.request.value.body.as_ref().is_some_and(|body| is_literal(&body.text))
    }
}

/// Whether a variable is written as version 0.1.0 wrote one with an example.
fn looks_imported(variable: &Variable) -> bool {
    variable.is_required && variable.example.is_none() && !variable.value.is_empty() && is_literal(&variable.value)
}

/// `requests/` and the folders in it, down to [`SEARCH_DEPTH`].
fn searched_directories(root: &Root) -> Vec<String> {
    let mut level = vec!["requests".to_owned()];
    let mut all = level.clone();
    for _ in 0..SEARCH_DEPTH {
        level = level.iter().flat_map(|directory| cached_subdirectories(root, directory)).collect();
        all.extend_from_slice(&level);
    }
    all
}

fn cached_subdirectories(root: &Root, directory: &str) -> Vec<String> {
    let names =
        file_cache::read_up_to(root, u64::MAX, directory, || root.list(directory).map(|listing| listing.folders));
    names.unwrap_or_default().iter().map(|name| format!("{directory}/{name}")).collect()
}

/// A folder's lock, parsed only when it has changed. A run asks once for each of its requests, and a large API's lock
/// has megabytes.
fn cached_lock(root: &Root, directory: &str) -> Result<Option<Arc<SpecLock>>> {
    file_cache::read_up_to(root, u64::MAX, &SpecLock::file(directory), || {
        Ok(SpecLock::read(root, directory)?.map(Arc::new))
    })
}
