//! `trust.sqlite` in the state directory: what people have accepted and approved.
//!
//! It is apart from history, so that losing or deleting that loosens nothing.

pub(crate) mod agents_texts;
pub(crate) mod persistent;
pub(crate) mod records;
pub(crate) mod rules;
mod schema;

use std::path::PathBuf;

use echolot_history::Database;
use echolot_proto::{Home, Result};

use records::{RecordCache, Records};
use rules::RulesCache;
use schema::TRUST;

const MOVE_TRUST: &[&str] = &[
    "INSERT OR IGNORE INTO agents_texts (workspace, workspace_id, digest)
     SELECT ?2, workspace_id, digest FROM agents_texts WHERE workspace = ?1",
    "UPDATE OR REPLACE vouched SET workspace = ?2 WHERE workspace = ?1",
    "UPDATE OR REPLACE standing SET workspace = ?2 WHERE workspace = ?1",
    "UPDATE rules SET workspace = ?2 WHERE workspace = ?1",
    // A workspace without an id is known by its folder. The old folder keeps its record, so that whatever comes to lie
    // there gets no first sight.
    "INSERT OR REPLACE INTO records SELECT 'folder ' || ?2, random(), guards, is_lost FROM records
     WHERE workspace = 'folder ' || ?1",
    "INSERT OR IGNORE INTO accepted SELECT 'folder ' || ?2, mark FROM accepted WHERE workspace = 'folder ' || ?1",
    "INSERT OR IGNORE INTO record_folders SELECT ?2, workspace FROM record_folders WHERE folder = ?1",
];

/// The records that the daemon and headless processes share. Every method blocks.
pub struct TrustStore {
    database: Database,
    cache: RecordCache,
    rules_cache: RulesCache,
    witness: PathBuf,
}

impl TrustStore {
    pub fn new(home: &Home) -> Self {
        Self {
            database: Database::new(home, &TRUST),
            cache: RecordCache::default(),
            rules_cache: RulesCache::default(),
            witness: home.path().join("accepted"),
        }
    }

    pub(crate) fn records(&self) -> Records<'_> {
        Records { database: &self.database, cache: &self.cache, witness: &self.witness }
    }

    pub fn database(&self) -> &Database {
        &self.database
    }

    /// Hands over all that is kept under a workspace's folder. This can be repeated after a kill.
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
