//! Hands the rows of a workspace over to its new folder. Each statement can be repeated, after a kill for example.

use std::collections::BTreeSet;

use echolot_proto::Result;
use rusqlite::{Row, params};

use crate::database::Database;
use crate::{Fingerprint, History};

/// How many of its latest requests stand for a workspace.
const MAX_REQUEST_PATHS: u32 = 50;

const MOVE_PAST: &[&str] = &[
    "UPDATE exchanges SET workspace = ?2 WHERE workspace = ?1",
    "UPDATE agent_calls SET workspace = ?2, call = json_set(call, '$.workspace', ?2) WHERE workspace = ?1",
];

const MOVE_TRUST: &[&str] = &[
    // These only ever make Echolot ask, so they also stay with whatever comes to lie in the old folder.
    "INSERT OR IGNORE INTO agents_texts (workspace, workspace_id, digest)
     SELECT ?2, workspace_id, digest FROM agents_texts WHERE workspace = ?1",
    "UPDATE OR REPLACE vouched SET workspace = ?2 WHERE workspace = ?1",
    "UPDATE OR REPLACE standing SET workspace = ?2 WHERE workspace = ?1",
];

/// What history shows of the workspace that lay in a folder.
pub struct Usage {
    /// In milliseconds since 1970.
    pub first_sent_ms: i64,
    /// The saved requests that were sent last.
    pub request_paths: Vec<String>,
}

impl History {
    /// Exchanges, and agents' calls.
    pub fn move_past(&self, from: &str, to: &str) -> Result<()> {
        execute(&self.past, MOVE_PAST, from, to)
    }

    /// What agents wrote, what was vouched for, and approvals for always.
    pub fn move_trust(&self, from: &str, to: &str) -> Result<()> {
        execute(&self.trust, MOVE_TRUST, from, to)
    }

    /// For an approval whose request has another fingerprint only because its files have moved.
    pub fn set_standing_request(&self, id: &str, request: Fingerprint) -> Result<()> {
        let update = "UPDATE OR REPLACE standing SET request_digest = ? WHERE id = ?";
        self.trust.with(|connection| connection.execute(update, params![request.0, id]).map(drop))
    }

    /// The folders of all workspaces that have exchanges.
    pub fn folders(&self) -> Result<BTreeSet<String>> {
        if !self.past.exists() {
            return Ok(BTreeSet::new());
        }
        let select = "SELECT DISTINCT workspace FROM exchanges";
        self.past.with(|connection| connection.prepare(select)?.query_map([], |row| row.get(0))?.collect())
    }

    /// The folders in which agents wrote into a workspace of this id. Nothing else in the databases names an id.
    pub fn folders_with_id(&self, id: &str) -> Result<Vec<String>> {
        if !self.trust.exists() {
            return Ok(Vec::new());
        }
        let select = "SELECT DISTINCT workspace FROM agents_texts WHERE workspace_id = ?";
        self.trust.with(|connection| connection.prepare(select)?.query_map([id], |row| row.get(0))?.collect())
    }

    /// `folder` is one of [`History::folders`].
    pub fn usage(&self, folder: &str) -> Result<Usage> {
        let first = "SELECT started_ms FROM exchanges WHERE workspace = ? ORDER BY sequence LIMIT 1";
        let paths = "SELECT path FROM exchanges WHERE workspace = ? AND path IS NOT NULL
                     GROUP BY path ORDER BY max(sequence) DESC LIMIT ?";
        self.past.with(|connection| {
            let first_sent_ms = connection.query_row(first, [folder], |row| row.get(0))?;
            let mut paths = connection.prepare(paths)?;
            let paths = paths.query_map(params![folder, MAX_REQUEST_PATHS], |row: &Row| row.get(0))?;
            Ok(Usage { first_sent_ms, request_paths: paths.collect::<rusqlite::Result<_>>()? })
        })
    }
}

fn execute(database: &Database, statements: &[&str], from: &str, to: &str) -> Result<()> {
    if !database.exists() {
        return Ok(());
    }
    database.with(|connection| {
        let transaction = connection.unchecked_transaction()?;
        for statement in statements {
            transaction.execute(statement, [from, to])?;
        }
        transaction.commit()
    })
}
