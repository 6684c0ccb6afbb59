//! Finds the pieces that a secret falls into when the JSON list or object that holds it is spread out.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::parameter::{parse_structure, plain_text};

/// Returns the members that a secret can be taken apart into. A template may supply the brackets, as `[{{keys}}]` does.
pub(super) fn own_members(secret: &str) -> BTreeSet<String> {
    let mut members = BTreeSet::new();
    for (open, close) in [("[", "]"), ("{", "}"), ("[\"", "\"]")] {
        members.extend(all_members(&format!("{open}{secret}{close}")));
    }
    members.remove("");
    members
}

/// Returns the members of `text` that are spelled with an escape. A secret in one may no longer be recognised, since
/// `"\u00{{key}}"` takes two characters off it.
pub(super) fn escaped_members(text: &str) -> BTreeSet<String> {
    static STRING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("a constant pattern"));
    if all_members(text).is_empty() {
        return BTreeSet::new();
    }
    let spellings = STRING.find_iter(text).map(|found| found.as_str());
    let escaped = spellings.filter(|spelling| spelling.contains('\\'));
    escaped.filter_map(|spelling| serde_json::from_str(spelling).ok()).collect()
}

/// Returns every key and plain value of `text` at any depth, if it is a JSON list or object.
fn all_members(text: &str) -> Vec<String> {
    let Some(structure) = parse_structure(text) else { return Vec::new() };
    let mut members = Vec::new();
    let mut unvisited = vec![structure];
    while let Some(value) = unvisited.pop() {
        match value {
            Value::Array(items) => unvisited.extend(items),
            Value::Object(object) => {
                members.extend(object.keys().cloned());
                unvisited.extend(object.into_values());
            }
            Value::Null => {}
            other => members.push(plain_text(&other)),
        }
    }
    members
}
