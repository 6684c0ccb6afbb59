//! A linked folder's record of what its spec said at the last sync. It belongs in Git, so that it holds for everyone.

use std::collections::{BTreeMap, BTreeSet};

use echolot_proto::{Code, Error, Result};
use echolot_workspace::Root;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::parts::Parts;
use super::spelling::{as_imported, json_meaning, meaning};

const FILE: &str = "_spec.lock";
const VERSION: u32 = 1;

/// By part.
pub(super) type Digests = BTreeMap<String, String>;

#[derive(Deserialize)]
pub(super) struct Lock {
    version: u32,
    pub names: Names,
    /// Of the spec's copy as it was fetched from its URL.
    pub copy: Option<String>,
    pub folder: Digests,
    /// By method and path.
    pub operations: BTreeMap<String, Locked>,
}

/// Of the variables that the folder's requests use.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Names {
    /// That of the server's URL.
    pub base: String,
    /// All others start with this.
    pub prefix: String,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Locked {
    /// The `operationId`, by which an operation is found again after its path has changed.
    pub id: Option<String>,
    pub parts: Digests,
    /// The [meaning](json_meaning) of a JSON body. Version 0.1.0 did not record it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json: Option<String>,
    /// The parts that differed from the spec when the lock was made for an existing folder, each with its meaning or
    /// with `None` if it was absent. They may be an earlier spec's or a person's, so they are neither edits nor replaced.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub presumed: BTreeSet<(String, Option<String>)>,
}

impl Locked {
    /// The digests of a request's parts. One that is only the recorded part in another spelling gets the recorded digest.
    pub fn digests_of(&self, current: &Parts) -> Digests {
        let mut digests = Digests::new();
        for (part, value) in current {
            let imported = as_imported(part, value);
            // An import writes no method for a GET.
            if part == "method" && imported == "GET" {
                continue;
            }
            let has_same_json = || self.json.is_some() && json_meaning(part, value) == self.json;
            let recorded = self.parts.get(part).filter(|it| **it == digest(&imported) || has_same_json());
            digests.insert(part.clone(), recorded.cloned().unwrap_or_else(|| digest(value)));
        }
        digests
    }

    /// What a request with these parts is compared with. A `value` beside an `example` is a person's, even if version
    /// 0.1.0 wrote it, so its record then stands for the example.
    pub fn base_for(&self, current: &Parts) -> Digests {
        let mut base = self.parts.clone();
        for name in current.iter().filter_map(|(part, _)| part.strip_prefix("example ")) {
            rename(&mut base, &format!("value {name}"), format!("example {name}"));
        }
        base
    }

    /// The variables whose `value` is still the one that was [presumed](Self::presumed) to be an example.
    pub fn presumed_examples<'a>(&self, current: &'a Parts) -> Vec<&'a str> {
        let presumed =
            current.iter().filter(|(part, it)| self.presumed.contains(&(part.clone(), Some(meaning(part, it)))));
        let has_example = |name: &str| current.iter().any(|(part, _)| part.strip_prefix("example ") == Some(name));
        presumed.filter_map(|(part, _)| part.strip_prefix("value ")).filter(|name| !has_example(name)).collect()
    }
}

impl Lock {
    pub fn new(names: Names) -> Self {
        Self { version: VERSION, names, copy: None, folder: Digests::new(), operations: BTreeMap::new() }
    }

    pub fn file(directory: &str) -> String {
        format!("{directory}/{FILE}")
    }

    pub fn read(root: &Root, directory: &str) -> Result<Option<Self>> {
        let file = Self::file(directory);
        if !root.holds(&file) {
            return Ok(None);
        }
        let unusable = |cause: &dyn std::fmt::Display| {
            Error::new(Code::InvalidFile, format!("{file} cannot be read: {cause}.")).hint(
                "Restore it from Git, or resolve its merge conflict. It keeps the spec's examples from being sent.",
            )
        };
        let text = root.read_text(&file).map_err(|cause| unusable(&cause))?;
        let lock: Self = serde_json::from_str(&text).map_err(|cause| unusable(&cause))?;
        if lock.version > VERSION {
            return Err(Error::new(Code::InvalidFile, format!("{file} was written by a newer version."))
                .hint("Upgrade Echolot."));
        }
        // They go into templates.
        let is_name =
            |name: &String| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if ![&lock.names.base, &lock.names.prefix].into_iter().all(is_name) {
            return Err(unusable(&"its `names` are not those of variables"));
        }
        Ok(Some(lock))
    }

    /// One line for each operation, so that changes to different ones merge in Git.
    pub fn text(&self) -> String {
        let head = [
            ("version", json!(VERSION)),
            ("names", json!(self.names)),
            ("copy", json!(self.copy)),
            ("folder", json!(self.folder)),
        ];
        let head = head.map(|(key, value)| format!("  \"{key}\": {value},\n")).concat();
        let lines: Vec<_> =
            self.operations.iter().map(|(key, it)| format!("    {}: {}", json!(key), json!(it))).collect();
        format!("{{\n{head}  \"operations\": {{\n{}\n  }}\n}}\n", lines.join(",\n"))
    }
}

/// Version 0.1.0 wrote a spec's example as its variable's `value`, and its locks have it under that part.
pub(super) fn says_the_same(locked: &Digests, wanted: &Digests) -> bool {
    let locked_digest = |part: &String| {
        let as_value = || locked.get(&format!("value {}", part.strip_prefix("example ")?));
        locked.get(part).or_else(as_value)
    };
    locked.len() == wanted.len() && wanted.iter().all(|(part, digest)| locked_digest(part) == Some(digest))
}

pub(super) fn rename(digests: &mut Digests, from: &str, to: String) {
    if let Some(digest) = digests.remove(from) {
        digests.insert(to, digest);
    }
}

pub(super) fn digests(parts: &Parts) -> Digests {
    parts.iter().map(|(name, value)| (name.clone(), digest(value))).collect()
}

/// The order of keys, the kind of line ends and a last newline do not count, since Git and editors change those.
pub(super) fn digest(value: &Value) -> String {
    fn feed(hash: &mut Sha256, value: &Value) {
        match value {
            Value::String(text) => text.trim_end().split('\r').for_each(|piece| hash.update(piece)),
            Value::Object(keys) => {
                for (key, value) in keys.iter().collect::<BTreeMap<_, _>>() {
                    hash.update(key);
                    feed(hash, value);
                }
            }
            other => hash.update(other.to_string()),
        }
        hash.update([0]);
    }
    let mut hash = Sha256::new();
    feed(&mut hash, value);
    hex::encode(&hash.finalize()[..6])
}
