//! A linked folder's record of what its spec said at the last sync. It belongs in Git, so that it holds for everyone.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use echolot_proto::{Code, Error, Result};
use echolot_workspace::Root;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::choice::AuthChoice;
use super::digest::{PartDigests, digest, rename_part};
use super::naming::SharedVariableNames;
use super::parts::{FileParts, value_of};
use super::spelling::{as_imported, json_meaning, meaning};

const FILE: &str = "_spec.lock";
const VERSION: u32 = 1;

/// The content of a folder's `_spec.lock`.
#[derive(Deserialize)]
// A message about a damaged lock shows this, and not the name of the type.
#[serde(expecting = "struct Lock")]
pub(super) struct SpecLock {
    version: u32,
    pub names: SharedVariableNames,
    /// The base URL that the import was given in the place of the spec's servers.
    #[serde(rename = "base-url")]
    pub base_url: Option<String>,
    /// With no way chosen, as in a lock of version 0.1.0, each operation takes the first that it lists.
    #[serde(default)]
    pub auth: AuthChoice,
    /// The digest of the spec's copy, as it was fetched from its URL.
    pub copy: Option<String>,
    /// The parts of the folder's own file.
    pub folder: PartDigests,
    /// The record of each operation, by its method and path.
    pub operations: BTreeMap<String, LockedOperation>,
}

impl SpecLock {
    pub fn new(names: SharedVariableNames) -> Self {
        Self {
            version: VERSION,
            names,
            base_url: None,
            auth: AuthChoice::default(),
            copy: None,
            folder: PartDigests::new(),
            operations: BTreeMap::new(),
        }
    }

    /// The path of the lock of the folder at `directory`.
    pub fn file(directory: &str) -> String {
        format!("{directory}/{FILE}")
    }

    /// Reads the lock of the folder at `directory`, if that has one.
    pub fn read(root: &Root, directory: &str) -> Result<Option<Self>> {
        let file = Self::file(directory);
        if !root.holds(&file) {
            return Ok(None);
        }
        let text = root.read_text(&file).map_err(|cause| unusable(&file, cause))?;
        let lock: Self = serde_json::from_str(&text).map_err(|cause| unusable(&file, cause))?;
        if lock.version > VERSION {
            let message = format!("{file} was written by a newer version.");
            return Err(Error::new(Code::InvalidFile, message).hint("Upgrade Echolot."));
        }
        // These names go into templates, so they must be nothing but names.
        if !is_variable_name(&lock.names.base) || !is_variable_name(&lock.names.prefix) {
            return Err(unusable(&file, "its `names` are not those of variables"));
        }
        Ok(Some(lock))
    }

    /// The lock as JSON, with one line for each operation, so that changes to different ones merge in Git.
    pub fn text(&self) -> String {
        let mut head = vec![("version", json!(VERSION)), ("names", json!(self.names))];
        if let Some(base_url) = &self.base_url {
            head.push(("base-url", json!(base_url)));
        }
        if !self.auth.ways.is_empty() {
            head.push(("auth", json!(self.auth)));
        }
        head.extend([("copy", json!(self.copy)), ("folder", json!(self.folder))]);
        let head: String = head.iter().map(|(key, value)| format!("  \"{key}\": {value},\n")).collect();
        let lines: Vec<_> =
            self.operations.iter().map(|(key, record)| format!("    {}: {}", json!(key), json!(record))).collect();
        format!("{{\n{head}  \"operations\": {{\n{}\n  }}\n}}\n", lines.join(",\n"))
    }

    /// The record of an operation, by its method and path or else by its `operationId`.
    pub fn find_operation(&self, name: &str) -> Option<&LockedOperation> {
        let by_id = || self.operations.values().find(|record| record.id.as_deref() == Some(name));
        self.operations.get(name).or_else(by_id)
    }
}

/// What the spec said about one operation's request.
#[derive(Default, Serialize, Deserialize)]
// A message about a damaged lock shows this, and not the name of the type.
#[serde(expecting = "struct Locked")]
pub(super) struct LockedOperation {
    /// The `operationId`, by which an operation is found again after its path has changed.
    pub id: Option<String>,
    pub parts: PartDigests,
    /// The [meaning](json_meaning) of a JSON body. Version 0.1.0 did not record it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json: Option<String>,
    /// The parts that differed from the spec when the lock was made for an existing folder. They may be an earlier
    /// spec's or a person's, so they are neither edits nor replaced.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub presumed: PartDifferences,
}

/// The names of parts that are not as the spec had them, each with its [`meaning`], or with `None` if the file lacks
/// it.
pub(super) type PartDifferences = BTreeSet<(String, Option<String>)>;

impl LockedOperation {
    /// The digests of a request's parts. One that is only the recorded part in another spelling gets the recorded
    /// digest.
    pub fn digests_of(&self, current: &FileParts) -> PartDigests {
        let mut digests = PartDigests::new();
        for (part, value) in current {
            let imported = as_imported(part, value);
            // An import writes no method for a GET.
            if part == "method" && imported == "GET" {
                continue;
            }
            let has_same_json = || self.json.is_some() && json_meaning(part, value) == self.json;
            let part_digest = match self.parts.get(part) {
                Some(recorded) if *recorded == digest(&imported) || has_same_json() => recorded.clone(),
                _ => digest(value),
            };
            digests.insert(part.clone(), part_digest);
        }
        digests
    }

    /// The digests that a request with these parts is compared with. A `value` beside an `example` is a person's, even
    /// if version 0.1.0 wrote it, so its record then stands for the example.
    pub fn base_for(&self, current: &FileParts) -> PartDigests {
        let mut base = self.parts.clone();
        for name in current.iter().filter_map(|(part, _)| part.strip_prefix("example ")) {
            rename_part(&mut base, &format!("value {name}"), format!("example {name}"));
        }
        base
    }

    /// The variables whose `value` is still the one that was [presumed](Self::presumed) to be an example.
    pub fn presumed_examples<'a>(&self, current: &'a FileParts) -> Vec<&'a str> {
        let mut names = Vec::new();
        for (part, value) in current {
            if let Some(name) = part.strip_prefix("value ")
                && self.presumed.contains(&(part.clone(), Some(meaning(part, value))))
                && value_of(current, &format!("example {name}")).is_none()
            {
                names.push(name);
            }
        }
        names
    }

    /// Whether the spec, whose parts now have the digests `wanted`, still says what is recorded.
    pub fn says_the_same(&self, wanted: &PartDigests) -> bool {
        self.parts.len() == wanted.len()
            && wanted.iter().all(|(part, digest)| self.recorded_digest(part) == Some(digest))
    }

    /// Version 0.1.0 wrote a spec's example as its variable's `value`, and its locks have it under that part.
    fn recorded_digest(&self, part: &str) -> Option<&String> {
        let as_value = || self.parts.get(&format!("value {}", part.strip_prefix("example ")?));
        self.parts.get(part).or_else(as_value)
    }
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

fn unusable(file: &str, cause: impl Display) -> Error {
    Error::new(Code::InvalidFile, format!("{file} cannot be read: {cause}."))
        .hint("Restore it from Git, or resolve its merge conflict. It keeps the spec's examples from being sent.")
}
