//! `open.json` in the state directory: what a daemon leaves for the next one. It holds no secret.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use echolot_proto::{Code, Error, Home, Result};
use serde::{Deserialize, Serialize};

use super::watches::WatchRecord;

const FORMAT_VERSION: u32 = 1;

/// The workspaces that a daemon has open, and the watches that it keeps.
#[derive(Default, Serialize, Deserialize)]
pub struct OpenRecord {
    /// The version of the file's format.
    echolot: u32,
    pub workspaces: Vec<PathBuf>,
    pub watches: Vec<WatchRecord>,
}

impl OpenRecord {
    pub fn new(workspaces: Vec<PathBuf>, watches: Vec<WatchRecord>) -> Self {
        Self { echolot: FORMAT_VERSION, workspaces, watches }
    }

    /// Reads the record. A file that cannot be used is moved aside, since the next write would replace it.
    pub fn read(home: &Home) -> Result<Self> {
        let file = file(home);
        let cause = match std::fs::read(&file).map(|bytes| serde_json::from_slice::<Self>(&bytes)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            Err(cause) => cause.to_string(),
            Ok(Err(cause)) => cause.to_string(),
            Ok(Ok(record)) if record.echolot > FORMAT_VERSION => "a newer version of Echolot wrote it".to_owned(),
            Ok(Ok(record)) => return Ok(record),
        };
        let aside = file.with_extension(format!("unread-{}.json", jiff::Timestamp::now().as_second()));
        std::fs::rename(&file, &aside).map_err(|cause| Error::io(format_args!("move {}", file.display()), cause))?;
        let message = format!("{} cannot be read: {cause}. It was set aside as {}.", file.display(), aside.display());
        Err(Error::new(Code::InvalidFile, message).hint("Start your watches again with `echolot mcp watch --keep`."))
    }

    /// Replaces the file in one step.
    pub fn write(&self, home: &Home) -> Result<()> {
        self.write_atomically(home).map_err(|cause| {
            Error::io(format_args!("write {}", file(home).display()), cause)
                .hint("What is open now will not come back after a restart. Check that the disk has room.")
        })
    }

    fn write_atomically(&self, home: &Home) -> std::io::Result<()> {
        let mut temporary = tempfile::NamedTempFile::new_in(home.path())?;
        temporary.write_all(&serde_json::to_vec_pretty(self)?)?;
        temporary.persist(file(home))?;
        Ok(())
    }
}

fn file(home: &Home) -> PathBuf {
    home.path().join("open.json")
}
