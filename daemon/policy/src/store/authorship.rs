//! What agents wrote into a workspace, and what of it a person has vouched for. Without this record, reconnecting
//! would make an agent's own words part of what the workspace knows.

use std::collections::HashSet;
use std::hash::Hash;

use echolot_proto::Result;
use echolot_request::Scope;
use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::TrustStore;

const VOUCH: &str = "INSERT OR IGNORE INTO vouched (workspace, origin, environment, variable) VALUES (?, ?, ?, ?)";

/// That a workspace sends to an origin in an environment, or sends a variable's value there.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AllowedDestination {
    pub origin: String,
    /// The environment's slug, which is empty for none.
    pub environment: String,
    /// The variable's name, which is empty for the origin itself.
    pub variable: String,
}

/// What the trust store knows a workspace by.
#[derive(Clone)]
pub struct WorkspaceKey {
    pub folder: String,
    pub id: Option<String>,
}

/// Texts that agents wrote, such as a request's URL template. They are kept as digests, since a URL may hold a key.
///
/// There is no set while a damaged record lies set aside, since any text may then be an agent's.
pub struct AgentsTexts(Option<HashSet<Vec<u8>>>);

impl AgentsTexts {
    pub fn contains(&self, text: &str) -> bool {
        let Some(digests) = &self.0 else { return true };
        !digests.is_empty() && digests.contains(Sha256::digest(text).as_slice())
    }
}

impl TrustStore {
    /// The texts that agents wrote into a workspace. They are found by its folder or by its id, so that neither moving
    /// the one nor changing the other clears them.
    pub fn agents_texts(&self, workspace: &WorkspaceKey) -> Result<AgentsTexts> {
        if !self.database.exists() {
            return Ok(AgentsTexts(Some(HashSet::new())));
        }
        let select = "SELECT digest FROM agents_texts WHERE workspace = ? OR workspace_id = ?";
        let key = params![workspace.folder, workspace.id];
        let digests = self
            .database
            .with(|connection| connection.prepare_cached(select)?.query_map(key, |row| row.get(0))?.collect())?;
        let is_complete = self.database.damaged().is_empty();
        Ok(AgentsTexts(is_complete.then_some(digests)))
    }

    pub fn add_agents_text(&self, workspace: &WorkspaceKey, text: &str) -> Result<()> {
        self.database.with(|connection| insert_text(connection, workspace, text))
    }

    /// In one transaction, makes `texts` an agent's, and makes `vouched` all that is vouched for.
    pub fn note_authorship(
        &self,
        workspace: &WorkspaceKey,
        texts: &[String],
        vouched: &HashSet<AllowedDestination>,
    ) -> Result<()> {
        self.database.with(|connection| {
            let transaction = connection.unchecked_transaction()?;
            transaction.execute("DELETE FROM vouched WHERE workspace = ?", [&workspace.folder])?;
            for AllowedDestination { origin, environment, variable } in vouched {
                transaction.prepare_cached(VOUCH)?.execute([&workspace.folder, origin, environment, variable])?;
            }
            for text in texts {
                insert_text(&transaction, workspace, text)?;
            }
            transaction.commit()
        })
    }

    pub fn all_vouched(&self, workspace: &WorkspaceKey) -> Result<HashSet<AllowedDestination>> {
        let select = "SELECT origin, environment, variable FROM vouched WHERE workspace = ?";
        let read =
            |row: &Row| Ok(AllowedDestination { origin: row.get(0)?, environment: row.get(1)?, variable: row.get(2)? });
        self.database
            .with(|connection| connection.prepare_cached(select)?.query_map([&workspace.folder], read)?.collect())
    }

    /// The destinations at `origin` that a person has vouched for. They are found by the folder alone, so a copy of a
    /// workspace does not inherit them.
    pub fn vouched(&self, workspace: &WorkspaceKey, origin: &str) -> Result<HashSet<AllowedDestination>> {
        let select = "SELECT environment, variable FROM vouched WHERE workspace = ? AND origin = ?";
        let read = |row: &Row| {
            Ok(AllowedDestination { origin: origin.to_owned(), environment: row.get(0)?, variable: row.get(1)? })
        };
        self.database.with(|connection| {
            connection.prepare_cached(select)?.query_map([&workspace.folder, origin], read)?.collect()
        })
    }

    /// Records that a person vouches for the destinations. Every send of a person comes here, so this reads once for
    /// each origin, and writes only what is new.
    pub fn vouch(
        &self,
        workspace: &WorkspaceKey,
        destinations: impl IntoIterator<Item = AllowedDestination>,
    ) -> Result<()> {
        let mut origins = HashSet::new();
        let mut known = HashSet::new();
        for destination in destinations {
            if origins.insert(destination.origin.clone()) {
                known.extend(self.vouched(workspace, &destination.origin)?);
            }
            if !known.contains(&destination) {
                self.set_vouched(workspace, &destination, true)?;
            }
        }
        Ok(())
    }

    pub fn set_vouched(
        &self,
        workspace: &WorkspaceKey,
        destination: &AllowedDestination,
        is_vouched: bool,
    ) -> Result<()> {
        // Nearly always nothing changes, and reading takes no lock.
        if self.vouched(workspace, &destination.origin)?.contains(destination) == is_vouched {
            return Ok(());
        }
        let statement = if is_vouched {
            VOUCH
        } else {
            "DELETE FROM vouched WHERE workspace = ? AND origin = ? AND environment = ? AND variable = ?"
        };
        let values = [&workspace.folder, &destination.origin, &destination.environment, &destination.variable];
        self.database.with(|connection| connection.prepare_cached(statement)?.execute(values))?;
        Ok(())
    }
}

fn insert_text(connection: &Connection, workspace: &WorkspaceKey, text: &str) -> rusqlite::Result<()> {
    let insert = "INSERT OR REPLACE INTO agents_texts (workspace, workspace_id, digest) VALUES (?, ?, ?)";
    let digest = Sha256::digest(text);
    connection.prepare_cached(insert)?.execute(params![workspace.folder, workspace.id, digest.as_slice()])?;
    Ok(())
}

pub fn workspace_key(scope: &Scope) -> WorkspaceKey {
    WorkspaceKey { folder: scope.folder(), id: scope.workspace.manifest.value.id.clone() }
}

/// The destination which says that the scope's environment sends `variable` to `origin`.
pub fn destination(scope: &Scope, origin: &str, variable: &str) -> AllowedDestination {
    let environment = scope.slug().unwrap_or_default().into();
    AllowedDestination { origin: origin.into(), environment, variable: variable.into() }
}
