//! A three-way merge of one file: the spec as it was, the spec as it is, and the file as a person left it.

use std::collections::{HashMap, HashSet};

use super::auth::{no_auth, only_a_person_may_write};
use super::digest::{PartDigests, digest};
use super::parts::{FileParts, PartedFile};

/// The three sides of a merge.
pub(super) struct MergeSides<'a> {
    /// The spec as it was at the last sync.
    pub base: &'a PartDigests,
    /// The spec as it is.
    pub wanted: &'a FileParts,
    /// The file as it is, which is empty if the file is new.
    pub current: &'a FileParts,
    pub current_digests: &'a PartDigests,
    /// An agent asks for the merge, so the auth that only a person may write stays as it is.
    pub by_agent: bool,
}

/// The names of the parts in which the spec has changed and the file differs from it.
#[derive(Default)]
pub(super) struct MergeOutcome {
    /// The parts that now follow the spec.
    pub changed: Vec<String>,
    /// The parts that stay as they are, mostly because a person has changed them too.
    pub kept: Vec<String>,
}

/// Brings the spec's changes into `file`. `record` comes with the digests of the wanted parts, and becomes the next
/// merge's base.
pub(super) fn merge(file: &mut PartedFile, sides: &MergeSides, record: &mut PartDigests) -> MergeOutcome {
    let current_values: HashMap<_, _> = sides.current.iter().map(|(part, value)| (part.as_str(), value)).collect();
    let wanted_names: HashSet<_> = sides.wanted.iter().map(|(part, _)| part).collect();
    let mut dropped: Vec<_> = sides.base.keys().filter(|part| !wanted_names.contains(part)).collect();
    // Variables come last, since whether one is still in use shows once the rest is merged.
    dropped.sort_by_key(|part| variable_of(part).is_some());
    let wanted = sides.wanted.iter().map(|(part, value)| (part, Some(value)));
    let dropped = dropped.into_iter().map(|part| (part, None));

    let mut outcome = MergeOutcome::default();
    for (part, wanted_value) in wanted.chain(dropped) {
        let base_digest = sides.base.get(part);
        let current_digest = sides.current_digests.get(part);
        let wanted_digest = if wanted_value.is_some() { record.get(part) } else { None };
        if wanted_digest == base_digest || wanted_digest == current_digest {
            continue;
        }
        let current_value = current_values.get(part.as_str()).copied();
        let needs_person = part == "auth"
            && (wanted_value.is_some_and(only_a_person_may_write)
                || current_value.is_some_and(only_a_person_may_write));
        let is_edited = current_digest != base_digest;
        if sides.by_agent && needs_person {
            leave_auth_to_a_person(file, sides, record);
            outcome.kept.push(part.clone());
        } else if is_edited || (wanted_value.is_none() && is_of_needed_variable(part, file, sides, &wanted_names)) {
            outcome.kept.push(part.clone());
        } else {
            file.set(part, wanted_value);
            outcome.changed.push(part.clone());
        }
    }
    outcome
}

/// Keeps the spec's auth out of the record, so that it stays a difference for a person to apply.
fn leave_auth_to_a_person(file: &mut PartedFile, sides: &MergeSides, record: &mut PartDigests) {
    record.remove("auth");
    if sides.current.is_empty() {
        // A new file would inherit its auth, and no other credential may go in the place of the right one.
        let auth = no_auth();
        file.set("auth", Some(&auth));
        record.insert("auth".into(), digest(&auth));
    } else if let Some(base_digest) = sides.base.get("auth") {
        record.insert("auth".into(), base_digest.clone());
    }
}

/// Whether a part belongs to a variable that the spec has dropped, but that has a person's value or is named by what
/// they wrote.
fn is_of_needed_variable(part: &str, file: &PartedFile, sides: &MergeSides, wanted_names: &HashSet<&String>) -> bool {
    let Some(name) = variable_of(part) else { return false };
    if wanted_names.contains(&format!("variable {name}")) {
        return false;
    }
    let value_part = format!("value {name}");
    let has_own_value =
        sides.current.iter().any(|(part, value)| *part == value_part && sides.base.get(part) != Some(&digest(value)));
    has_own_value || file.uses_variable(name, sides.current)
}

/// The name of the variable that a part belongs to.
fn variable_of(part: &str) -> Option<&str> {
    ["variable ", "example ", "value "].into_iter().find_map(|kind| part.strip_prefix(kind))
}
