//! The file that lists which items the keyring holds for a workspace. It has their names, and no values.

use std::path::Path;

use echolot_proto::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::files;
use crate::format;

/// The content of one workspace's index file.
#[derive(Serialize, Deserialize)]
pub(super) struct KeyringIndex {
    /// The workspace's key, which is only there for a person who reads the file.
    pub workspace: String,
    pub entries: Vec<IndexEntry>,
}

/// One item of the keyring, as the index knows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IndexEntry {
    pub place: ItemKey,
    /// The name of the item in the keyring.
    pub(super) account: String,
    /// A random text that is new with every write, so that other processes notice the change.
    pub(super) revision: String,
}

/// Tells one secret or sign-in from the others of its workspace.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ItemKey {
    pub kind: ItemKind,
    pub environment: Option<String>,
    pub name: String,
}

impl ItemKey {
    pub fn new(kind: ItemKind, environment: Option<&str>, name: &str) -> Self {
        Self { kind, environment: environment.map(str::to_owned), name: name.to_owned() }
    }
}

/// What an item of the keyring holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ItemKind {
    Secret,
    SignIn,
}

/// Reads the entries of an index file. A file that is not there has none.
pub(super) fn read(file: &Path) -> Result<Vec<IndexEntry>> {
    let Some(bytes) = files::read(file)? else { return Ok(Vec::new()) };
    format::decode::<KeyringIndex>(&bytes).map(|index| index.entries).map_err(|why| {
        Error::new(Code::Keyring, format!("The list of this workspace's keyring items, {}, {why}.", file.display()))
            .hint("Upgrade Echolot if it is newer. Otherwise delete the file, then set the secrets and sign in again.")
    })
}
