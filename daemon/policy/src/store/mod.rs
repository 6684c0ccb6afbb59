//! `trust.sqlite` in the state directory: what agents wrote, and what people have approved.
//!
//! It is apart from history, so that losing or deleting that loosens nothing.

pub(crate) mod authorship;
pub(crate) mod persistent;
mod schema;

use echolot_history::Database;
use echolot_proto::{Home, Result};

use schema::TRUST;

const MOVE_TRUST: &[&str] = &[
    // These only ever make Echolot ask, so they also stay with whatever comes to lie in the old folder.
    "INSERT OR IGNORE INTO agents_texts (workspace, workspace_id, digest)
     SELECT ?2, workspace_id, digest FROM agents_texts WHERE workspace = ?1",
    "UPDATE OR REPLACE vouched SET workspace = ?2 WHERE workspace = ?1",
    "UPDATE OR REPLACE standing SET workspace = ?2 WHERE workspace = ?1",
];

/// The records that the daemon and headless processes share. Every method blocks.
pub struct TrustStore {
    database: Database,
}

impl TrustStore {
    pub fn new(home: &Home) -> Self {
        Self { database: Database::new(home, &TRUST) }
    }

    pub fn database(&self) -> &Database {
        &self.database
    }

    /// Hands over what agents wrote, what was vouched for, and the approvals for always. This can be repeated after a
    /// kill.
    pub fn move_workspace(&self, from: &str, to: &str) -> Result<()> {
        self.database.move_rows(MOVE_TRUST, from, to)
    }

    /// The folders in which agents wrote into a workspace of this id. Nothing else in the databases names an id.
    pub fn folders_with_id(&self, id: &str) -> Result<Vec<String>> {
        if !self.database.exists() {
            return Ok(Vec::new());
        }
        let select = "SELECT DISTINCT workspace FROM agents_texts WHERE workspace_id = ?";
        self.database.with(|connection| connection.prepare(select)?.query_map([id], |row| row.get(0))?.collect())
    }
}
