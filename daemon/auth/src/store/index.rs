//! The files that list what is stored for a workspace. They have the items' names, and no values.

use std::path::Path;

use echolot_proto::secrets::SecretSource;
use echolot_proto::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::command::SecretCommand;
use super::files;
use crate::format;

/// The content of an index file.
#[derive(Serialize, Deserialize)]
struct Index {
    /// The workspace's key, which is only there for a person who reads the file.
    workspace: String,
    entries: Vec<IndexEntry>,
}

/// One stored secret or sign-in, as an index knows it.
#[derive(Clone, Serialize, Deserialize)]
pub struct IndexEntry {
    pub place: ItemKey,
    /// The name of the item in the keyring, and in this process's memory.
    pub(super) account: String,
    /// A random text that is new with every write, so that other processes notice the change.
    pub(super) revision: String,
    #[serde(default, skip_serializing_if = "Holder::is_keyring")]
    pub(super) holder: Holder,
}

impl IndexEntry {
    pub fn source(&self) -> SecretSource {
        match self.holder {
            Holder::Keyring => SecretSource::Keyring,
            Holder::Memory => SecretSource::Memory,
            Holder::Command(_) => SecretSource::Command,
        }
    }
}

/// What has an item's value.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Holder {
    #[default]
    Keyring,
    /// The entry outlasts the daemon that has the value, so that a later send can say what became of it.
    Memory,
    Command(SecretCommand),
}

impl Holder {
    fn is_keyring(&self) -> bool {
        matches!(self, Self::Keyring)
    }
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

/// What an item holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ItemKind {
    Secret,
    SignIn,
}

/// Reads the entries of an index file. A file that is not there has none.
pub(super) fn read(file: &Path) -> Result<Vec<IndexEntry>> {
    let Some(bytes) = files::read(file)? else { return Ok(Vec::new()) };
    format::decode::<Index>(&bytes).map(|index| index.entries).map_err(|why| {
        Error::new(Code::Keyring, format!("The list of this workspace's stored secrets, {}, {why}.", file.display()))
            .hint("Upgrade Echolot if it is newer. Otherwise delete the file, then set the secrets and sign in again.")
    })
}

pub(super) fn write(file: &Path, workspace: &str, entries: Vec<IndexEntry>) -> Result<()> {
    let index = Index { workspace: workspace.to_owned(), entries };
    files::write(file, format::encode(&index).as_bytes())
}

/// Returns a text that no other revision or account has.
pub(super) fn random_name() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
