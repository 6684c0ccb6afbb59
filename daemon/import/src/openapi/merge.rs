//! A three-way merge of one file: the spec as it was, the spec as it is, and the file as a person left it.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::auth::is_persons;
use super::lock::{Digests, digest};
use super::parts::{File, Parts};

/// The names of parts.
#[derive(Default)]
pub(super) struct Merged {
    pub changed: Vec<String>,
    /// Both sides changed these, and the person's side stays.
    pub kept: Vec<String>,
}

/// `record` comes with the digests of `wanted`, and becomes the next merge's `base`. `actual` has those of `current`.
pub(super) fn merge(
    file: &mut File,
    current: &Parts,
    actual: &Digests,
    base: &Digests,
    wanted: &Parts,
    record: &mut Digests,
    by_agent: bool,
) -> Merged {
    let present: HashMap<_, _> = current.iter().map(|(part, value)| (part.as_str(), value)).collect();
    let staying: HashSet<_> = wanted.iter().map(|(part, _)| part).collect();
    let mut gone: Vec<_> = base.keys().filter(|part| !staying.contains(part)).map(|part| (part, None)).collect();
    // Whether a variable is still in use shows once the rest is merged.
    gone.sort_by_key(|(part, _)| variable_of(part).is_some());
    let mut merged = Merged::default();
    for (part, new) in wanted.iter().map(|(part, value)| (part, Some(value))).chain(gone) {
        let (before, now) = (base.get(part), present.get(part.as_str()).copied());
        let (after, actual) = (new.and(record.get(part)).cloned(), actual.get(part).cloned());
        if after.as_ref() == before || after == actual {
            continue;
        }
        if by_agent && part == "auth" && [new, now].into_iter().flatten().any(is_persons) {
            // It stays a difference, for a person to apply. Until then, no other credential goes in its place.
            let none = (current.is_empty()).then(|| json!({"type": "none"}));
            none.iter().for_each(|none| file.set(part, Some(none)));
            record.remove(part);
            record.extend(none.as_ref().map(digest).or(before.cloned()).map(|digest| (part.clone(), digest)));
            merged.kept.push(part.clone());
        } else if actual.as_ref() != before || is_needed(file, current, base, part, new, &staying) {
            merged.kept.push(part.clone());
        } else {
            file.set(part, new);
            merged.changed.push(part.clone());
        }
    }
    merged
}

/// Whether a variable that the spec has dropped has the person's value, or is named by what they wrote.
fn is_needed(
    file: &File,
    current: &Parts,
    base: &Digests,
    part: &str,
    new: Option<&Value>,
    staying: &HashSet<&String>,
) -> bool {
    let is_dropped = |name: &&str| new.is_none() && !staying.contains(&format!("variable {name}"));
    let has_own_value = |name| {
        let wanted = format!("value {name}");
        current.iter().any(|(part, value)| *part == wanted && base.get(part) != Some(&digest(value)))
    };
    variable_of(part).filter(is_dropped).is_some_and(|name| file.uses(name, current) || has_own_value(name))
}

fn variable_of(part: &str) -> Option<&str> {
    ["variable ", "example ", "value "].into_iter().find_map(|kind| part.strip_prefix(kind))
}
