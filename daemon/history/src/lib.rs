//! The database in the state directory: past exchanges, and what agents wrote into workspaces.
//!
//! It stores what it is given. Redacting comes before.

mod authorship;
mod exchanges;
mod schema;

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use echolot_proto::{Error, Home, Result};
use rusqlite::Connection;

pub use authorship::{AgentsTexts, Reach, WorkspaceKey};
pub use exchanges::{Entry, Messages, Record, StoredBody};

/// Shared by the daemon and headless processes. Every method blocks.
pub struct History {
    home: Home,
    /// Opened on first use, and again after a failure.
    connection: Mutex<Option<Connection>>,
}

impl History {
    pub fn new(home: Home) -> Self {
        Self { home, connection: Mutex::default() }
    }

    fn file(&self) -> PathBuf {
        self.home.path().join("history.sqlite")
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let failed = |cause| {
            Error::io(format_args!("use {}", self.file().display()), cause)
                .hint("Check that the disk has room. If the file is damaged, move it away and a new one is made.")
        };
        let mut slot = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let mut connection = match slot.take() {
            Some(connection) => connection,
            None => {
                self.home.create()?;
                schema::open(&self.file()).map_err(failed)?
            }
        };
        let outcome = work(&mut connection).map_err(failed)?;
        *slot = Some(connection);
        Ok(outcome)
    }
}
