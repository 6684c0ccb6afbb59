//! A linked folder's record of what its spec said at the last sync. It belongs in Git, so that it holds for everyone.

use std::collections::BTreeMap;

use echolot_proto::{Code, Error, Result};
use echolot_workspace::Root;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::parts::Parts;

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

#[derive(Serialize, Deserialize)]
pub(super) struct Locked {
    /// The `operationId`, by which an operation is found again after its path has changed.
    pub id: Option<String>,
    pub parts: Digests,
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
                "Restore it from Git, or remove it. Without it, all that differs from the spec counts as your edit.",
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
