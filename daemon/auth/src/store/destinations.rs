//! Where one workspace's stored secrets may go. That lies beside their index, so that it lasts as long as they do.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use echolot_platform::files::create_private_folder;
use echolot_proto::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{WorkspaceSecrets, files};
use crate::{digest, format};

/// A set of marks, to which the policy gives their meaning.
pub struct SecretDestinations {
    file: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct DestinationsFile {
    marks: BTreeSet<String>,
}

impl SecretDestinations {
    pub fn of(secrets: &WorkspaceSecrets) -> Self {
        Self { file: files::path(secrets.home(), &digest(&[&secrets.workspace]), "destinations") }
    }

    /// A file that cannot be read has no marks. The secrets are then held to the workspace's record alone.
    pub fn read(&self) -> BTreeSet<String> {
        let bytes = files::read(&self.file).ok().flatten().unwrap_or_default();
        format::decode::<DestinationsFile>(&bytes).map(|file| file.marks).unwrap_or_default()
    }

    pub fn add(&self, marks: BTreeSet<String>) -> Result<()> {
        self.write(|| &marks | &self.read())
    }

    pub fn replace(&self, marks: BTreeSet<String>) -> Result<()> {
        self.write(|| marks)
    }

    /// Writes the marks that `new_marks` returns, while no other process writes any.
    fn write(&self, new_marks: impl FnOnce() -> BTreeSet<String>) -> Result<()> {
        let folder = self.file.parent().unwrap_or(&self.file);
        let failure = |cause| Error::io(format_args!("write in {}", folder.display()), cause);
        create_private_folder(folder).map_err(failure)?;
        let turn = File::open(folder).map_err(failure)?;
        // Not every file system can lock.
        let _ = turn.lock();
        files::write(&self.file, format::encode(&DestinationsFile { marks: new_marks() }).as_bytes())
    }
}
