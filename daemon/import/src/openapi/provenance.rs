//! Tells what of a request is still as its spec made it, and so is nobody's own choice.

use std::collections::BTreeSet;
use std::sync::Arc;

use echolot_proto::Result;
use echolot_workspace::edit::TomlDocument;
use echolot_workspace::model::{BodyFile, Kind, Target, Variable};
use echolot_workspace::{Root, SavedRequest};

use super::lock::{Lock, Locked};
use super::parts::{File, Parts, SAMPLE, SAMPLE_TEXT};
use super::spelling::{is_literal, meaning};

/// Parts that have no effect on what is sent. Changing one does not say that the request is meant to go out.
const WORDING: [&str; 2] = ["name", "docs"];
/// How many folders below `requests/` the lock of a moved request is looked for.
const SEARCH_DEPTH: usize = 2;

/// How a request compares with what the lock of its folder records for its operation.
pub struct Provenance {
    /// Someone has changed what it sends or checks, or has given it a capture, a setting or a script.
    pub is_edited: bool,
    pub has_example_body: bool,
    /// The variables whose `value` is the spec's example, as version 0.1.0 imported them.
    pub example_values: Vec<String>,
}

/// A request as its files have it.
pub(super) struct Found<'a> {
    saved: &'a SavedRequest,
    parts: Parts,
    /// It has a capture, a setting or a script, none of which an import writes.
    has_additions: bool,
}

impl Provenance {
    /// `None` for a request that no import made.
    pub fn of(root: &Root, saved: &SavedRequest) -> Result<Option<Self>> {
        let request = &saved.request.value;
        let Some(operation) = request.spec_operation.as_deref().filter(|_| request.kind == Kind::Http) else {
            return Ok(None);
        };
        let found = Found::read(root, saved)?;
        let mut lacks_lock = false;
        for folder in saved.folders.iter().rev() {
            let lock = recall_lock(root, &folder.value.directory)?;
            if let Some(locked) = lock.as_ref().and_then(|lock| record_in(lock, operation)) {
                return Ok(Some(found.compared_with(locked)));
            }
            // A lock further out is that of another spec.
            if lock.is_some() || folder.value.spec.is_some() {
                lacks_lock = lock.is_none();
                break;
            }
        }
        Self::away_from_lock(root, &found, operation, lacks_lock)
    }

    /// For a request that was moved or copied out of its folder, or whose spec's folder `lacks_lock`.
    fn away_from_lock(root: &Root, found: &Found, operation: &str, lacks_lock: bool) -> Result<Option<Self>> {
        let locks: Vec<_> =
            searched_directories(root).iter().filter_map(|it| recall_lock(root, it).transpose()).collect();
        let mut records: Vec<_> = locks.iter().flatten().filter_map(|lock| record_in(lock, operation)).collect();
        // Two APIs can have the same operation. Their URLs then start with different variables.
        let has_same_url = |locked: &&Locked| locked.digests_of(&found.parts).get("url") == locked.parts.get("url");
        let is_recognised = records.iter().any(has_same_url);
        if is_recognised {
            records.retain(has_same_url);
        } else if !lacks_lock && let Some(Err(error)) = locks.iter().find(|lock| lock.is_err()) {
            // The lock that cannot be read may be the request's own.
            return Err(error.clone());
        }
        let presumed = (lacks_lock && !is_recognised).then(|| found.without_lock());
        Ok(records.into_iter().map(|locked| found.compared_with(locked)).chain(presumed).reduce(Self::stricter))
    }

    /// What either takes for an example is one.
    fn stricter(mut self, other: Self) -> Self {
        self.is_edited &= other.is_edited;
        self.has_example_body |= other.has_example_body;
        self.example_values.extend(other.example_values);
        self
    }
}

impl<'a> Found<'a> {
    pub fn read(root: &Root, saved: &'a SavedRequest) -> Result<Self> {
        let stem = format!("requests/{}", saved.path);
        let file = File::new(TomlDocument::open(root, &saved.file)?, &stem);
        let has_own_script = saved.scripts.iter().any(|script| script.starts_with(&format!("{stem}.")));
        let has_settings = file.document.toml.contains_key("settings");
        let has_additions = !saved.request.value.captures.is_empty() || has_settings || has_own_script;
        Ok(Self { saved, parts: file.parts(root), has_additions })
    }

    /// Nothing can show an edit of a part then, so all that looks like an import's work counts as that.
    pub fn without_lock(&self) -> Provenance {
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

    /// The parts that matter and are not as the spec had them, in the form of [`Locked::presumed`].
    pub fn differences(&self, locked: &Locked) -> BTreeSet<(String, Option<String>)> {
        let current = locked.digests_of(&self.parts);
        let base = locked.base_for(&self.parts);
        let meaning_of = |part: &String| {
            let (_, value) = self.parts.iter().find(|(known, _)| known == part)?;
            Some(meaning(part, value))
        };
        let parts = current.keys().chain(base.keys()).filter(|part| !WORDING.contains(&part.as_str()));
        let differing = parts.filter(|part| current.get(*part) != base.get(*part));
        differing.map(|part| (part.clone(), meaning_of(part))).collect()
    }

    fn compared_with(&self, locked: &Locked) -> Provenance {
        let differences = self.differences(locked);
        let edits: Vec<_> = differences.difference(&locked.presumed).map(|(part, _)| part.as_str()).collect();
        let is_example = |variable: &&Variable| {
            let part = format!("value {}", variable.name);
            let is_specs = locked.parts.contains_key(&part) && differences.iter().all(|(other, _)| *other != part);
            let is_presumed = looks_imported(variable) && !edits.contains(&part.as_str());
            variable.example.is_none() && (is_specs || is_presumed)
        };
        let examples = self.saved.request.value.variables.iter().filter(is_example);
        Provenance {
            is_edited: !edits.is_empty() || self.has_additions,
            has_example_body: !edits.contains(&"body") && self.has_literal_body(),
            example_values: examples.map(|variable| variable.name.clone()).collect(),
        }
    }

    /// A body with variables in it is only the frame for their values.
    fn has_literal_body(&self) -> bool {
        self.saved.request.value.body.as_ref().is_some_and(|body| is_literal(&body.text))
    }
}

/// Whether a variable is written as version 0.1.0 wrote one with an example.
fn looks_imported(variable: &Variable) -> bool {
    variable.is_required && variable.example.is_none() && !variable.value.is_empty() && is_literal(&variable.value)
}

/// Whether a file is the one that an import puts in the place of an upload, and nobody has written over it.
pub fn is_sample_upload(file: &BodyFile) -> bool {
    // Git may have changed its line end.
    let may_be_sample = file.path.ends_with(SAMPLE) && file.size <= SAMPLE_TEXT.len() as u64 + 1;
    may_be_sample && std::fs::read_to_string(&file.path).is_ok_and(|text| text.trim_end() == SAMPLE_TEXT.trim_end())
}

fn record_in<'a>(lock: &'a Lock, operation: &str) -> Option<&'a Locked> {
    let by_id = || lock.operations.values().find(|locked| locked.id.as_deref() == Some(operation));
    lock.operations.get(operation).or_else(by_id)
}

/// `requests/` and the folders in it, down to [`SEARCH_DEPTH`].
fn searched_directories(root: &Root) -> Vec<String> {
    let inner = |directory: &String| {
        let listed = root.recall_up_to(u64::MAX, directory, || root.list(directory).map(|listing| listing.folders));
        listed.unwrap_or_default().iter().map(|name| format!("{directory}/{name}")).collect::<Vec<_>>()
    };
    let mut level = vec!["requests".to_owned()];
    let mut all = level.clone();
    for _ in 0..SEARCH_DEPTH {
        level = level.iter().flat_map(inner).collect();
        all.extend_from_slice(&level);
    }
    all
}

/// A run asks once for each of its requests, and a large API's lock has megabytes.
fn recall_lock(root: &Root, directory: &str) -> Result<Option<Arc<Lock>>> {
    root.recall_up_to(u64::MAX, &Lock::file(directory), || Ok(Lock::read(root, directory)?.map(Arc::new)))
}
