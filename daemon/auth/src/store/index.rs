//! Which items the keyring holds for a workspace. It has names, and no values.

use std::path::Path;

use echolot_proto::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::{files, format};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Secret,
    SignIn,
}

/// Where something belongs within a workspace.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub kind: Kind,
    pub environment: Option<String>,
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub place: Place,
    /// What the keyring calls the item.
    pub(super) account: String,
    /// New with every write.
    pub(super) revision: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Index {
    /// For a person who reads the file.
    pub workspace: String,
    pub entries: Vec<Entry>,
}

impl Place {
    pub fn new(kind: Kind, environment: Option<&str>, name: &str) -> Self {
        Self { kind, environment: environment.map(str::to_owned), name: name.to_owned() }
    }
}

pub(super) fn read(file: &Path) -> Result<Vec<Entry>> {
    let Some(bytes) = files::read(file)? else { return Ok(Vec::new()) };
    format::decode::<Index>(&bytes).map(|index| index.entries).map_err(|why| {
        Error::new(Code::Keyring, format!("The list of this workspace's keyring items, {}, {why}.", file.display()))
            .hint("Upgrade Echolot if it is newer. Otherwise delete the file, then set the secrets and sign in again.")
    })
}
