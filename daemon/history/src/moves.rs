//! Hands the rows of a workspace over to its new folder. Each statement can be repeated, after a kill for example.

use std::collections::BTreeSet;

use echolot_proto::Result;
use rusqlite::{Row, params};

use crate::History;

/// How many of its latest requests stand for a workspace.
const MAX_REQUEST_PATHS: u32 = 50;

const MOVE_PAST: &[&str] = &[
    "UPDATE exchanges SET workspace = ?2 WHERE workspace = ?1",
    "UPDATE agent_calls SET workspace = ?2, call = json_set(call, '$.workspace', ?2) WHERE workspace = ?1",
];

/// What history shows of the workspace that lay in a folder.
pub struct WorkspaceUsage {
    /// When its oldest exchange started, in milliseconds since 1970.
    pub first_sent_ms: i64,
    /// The saved requests that were sent last.
    pub request_paths: Vec<String>,
}

/// Hands over the exchanges and agents' calls.
pub fn move_past(history: &History, from: &str, to: &str) -> Result<()> {
    history.database.move_rows(MOVE_PAST, from, to)
}

/// The folders of all workspaces that have exchanges.
pub fn folders(history: &History) -> Result<BTreeSet<String>> {
    if !history.database.exists() {
        return Ok(BTreeSet::new());
    }
    let select = "SELECT DISTINCT workspace FROM exchanges";
    history.database.with(|connection| connection.prepare(select)?.query_map([], |row| row.get(0))?.collect())
}

/// What history shows of the workspace in `folder`, which must be one of [`folders`].
pub fn usage(history: &History, folder: &str) -> Result<WorkspaceUsage> {
    let select_first = "SELECT started_ms FROM exchanges WHERE workspace = ? ORDER BY sequence LIMIT 1";
    let select_paths = "SELECT path FROM exchanges WHERE workspace = ? AND path IS NOT NULL
                        GROUP BY path ORDER BY max(sequence) DESC LIMIT ?";
    history.database.with(|connection| {
        let first_sent_ms = connection.query_row(select_first, [folder], |row| row.get(0))?;
        let mut statement = connection.prepare(select_paths)?;
        let paths = statement.query_map(params![folder, MAX_REQUEST_PATHS], |row: &Row| row.get(0))?;
        Ok(WorkspaceUsage { first_sent_ms, request_paths: paths.collect::<rusqlite::Result<_>>()? })
    })
}
