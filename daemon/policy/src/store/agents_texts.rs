//! The data files that agents have saved, and what version 0.1.0 noted of all that they wrote.

use std::collections::HashSet;

use echolot_proto::Result;
use echolot_request::Scope;
use rusqlite::{Row, params};
use sha2::{Digest, Sha256};

use super::TrustStore;

/// Texts that agents wrote. They are kept as digests, since one may hold a key.
pub struct AgentsTexts(HashSet<Vec<u8>>);

impl AgentsTexts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, text: &str) -> bool {
        self.0.contains(Sha256::digest(text).as_slice())
    }
}

/// That a person sent a variable to an origin, or approved that, in version 0.1.0.
#[derive(PartialEq, Eq, Hash)]
pub struct VouchedDestination {
    pub origin: String,
    /// The environment's slug, which is empty for none.
    pub environment: String,
    /// The variable's name, which is empty for the origin itself.
    pub variable: String,
}

/// The texts that agents wrote into a workspace, which are found by its folder or by its id.
pub(crate) fn agents_texts(trust: &TrustStore, scope: &Scope) -> Result<AgentsTexts> {
    if !trust.database.exists() {
        return Ok(AgentsTexts(HashSet::new()));
    }
    let select = "SELECT digest FROM agents_texts WHERE workspace = ? OR workspace_id = ?";
    let key = params![scope.folder(), scope.workspace.manifest.value.id];
    let digests =
        trust.database.with(|connection| connection.prepare(select)?.query_map(key, |row| row.get(0))?.collect())?;
    Ok(AgentsTexts(digests))
}

pub(crate) fn add_agents_text(trust: &TrustStore, scope: &Scope, text: &str) -> Result<()> {
    let insert = "INSERT OR REPLACE INTO agents_texts (workspace, workspace_id, digest) VALUES (?, ?, ?)";
    let digest = Sha256::digest(text).to_vec();
    let values = params![scope.folder(), scope.workspace.manifest.value.id, digest];
    trust.database.with(|connection| connection.execute(insert, values))?;
    Ok(())
}

pub(crate) fn vouched(trust: &TrustStore, scope: &Scope) -> Result<HashSet<VouchedDestination>> {
    let select = "SELECT origin, environment, variable FROM vouched WHERE workspace = ?";
    let read =
        |row: &Row| Ok(VouchedDestination { origin: row.get(0)?, environment: row.get(1)?, variable: row.get(2)? });
    trust.database.with(|connection| connection.prepare(select)?.query_map([scope.folder()], read)?.collect())
}
