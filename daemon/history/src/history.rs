//! The handle to the history database.

use echolot_common::{blocking, blocking_if_large};
use echolot_proto::Home;

use crate::database::Database;
use crate::schema::HISTORY;

/// The past exchanges of all workspaces. The daemon and headless processes share them, and every method blocks.
pub struct History {
    pub(crate) home: Home,
    pub(crate) database: Database,
}

impl History {
    pub fn new(home: Home) -> Self {
        Self { database: Database::new(&home, &HISTORY), home }
    }

    pub fn database(&self) -> &Database {
        &self.database
    }

    /// Runs work on so many bytes that ends in history. It stays on the async worker only if it is small, and no other
    /// call is using the database.
    pub fn recording<T>(&self, bytes: u64, work: impl FnOnce() -> T) -> T {
        if self.database.is_ready() { blocking_if_large(bytes, work) } else { blocking(work) }
    }
}
