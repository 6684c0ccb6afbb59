//! Destinations that an agent wrote into a workspace. Without this record, reconnecting would make them known.

use std::collections::HashSet;

use echolot_proto::Result;
use rusqlite::{Row, params};

use crate::History;

/// That a workspace sends to an origin in an environment, or sends a variable's value there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reach {
    pub origin: String,
    /// Empty for no environment.
    pub environment: String,
    /// Empty for the origin itself.
    pub variable: String,
}

/// A record is found by either, so that it survives both a moved folder and a changed id.
#[derive(Clone)]
pub struct WorkspaceKey {
    pub folder: String,
    pub id: Option<String>,
}

impl History {
    pub fn unvetted(&self, workspace: &WorkspaceKey, origin: &str) -> Result<HashSet<Reach>> {
        let select = "SELECT * FROM unvetted WHERE origin = ? AND (workspace = ? OR workspace_id = ?)";
        let reach = |row: &Row| {
            Ok(Reach {
                origin: row.get("origin")?,
                environment: row.get("environment")?,
                variable: row.get("variable")?,
            })
        };
        self.with(|connection| {
            connection
                .prepare_cached(select)?
                .query_map(params![origin, workspace.folder, workspace.id], reach)?
                .collect()
        })
    }

    pub fn mark_unvetted(&self, workspace: &WorkspaceKey, reach: &Reach) -> Result<()> {
        let insert = "INSERT OR REPLACE INTO unvetted (origin, environment, variable, workspace, workspace_id)
                      VALUES (?, ?, ?, ?, ?)";
        self.change_reach(insert, workspace, reach)
    }

    /// A person approved it, or sent to it.
    pub fn vet(&self, workspace: &WorkspaceKey, reach: &Reach) -> Result<()> {
        // Nearly always there is nothing to remove, and reading takes no lock.
        if !self.unvetted(workspace, &reach.origin)?.contains(reach) {
            return Ok(());
        }
        let delete = "DELETE FROM unvetted
                      WHERE origin = ? AND environment = ? AND variable = ? AND (workspace = ? OR workspace_id = ?)";
        self.change_reach(delete, workspace, reach)
    }

    fn change_reach(&self, statement: &str, workspace: &WorkspaceKey, reach: &Reach) -> Result<()> {
        let values = params![reach.origin, reach.environment, reach.variable, workspace.folder, workspace.id];
        self.with(|connection| connection.prepare_cached(statement)?.execute(values).map(drop))
    }
}
