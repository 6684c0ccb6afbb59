//! Approvals that hold until their request changes.

use std::collections::BTreeSet;

use echolot_proto::Result;
use echolot_proto::approvals::PersistentApproval;
use rusqlite::types::Type;
use rusqlite::{Connection, Row, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::TrustStore;
use crate::coverage::Coverage;
use crate::digest::Fingerprint;

const COLUMNS: &str =
    "id, workspace, path, environment, address, approved_by, time, request_digest, send_digest, terms";

/// An approval for always, as the trust store has it.
pub struct StoredApproval {
    pub approval: PersistentApproval,
    /// Stands for the request as it was written, or for the server of a plugin's tool.
    pub request: Fingerprint,
    /// Stands for where the request goes, and what it does there.
    pub send: Fingerprint,
    pub terms: Option<ApprovalTerms>,
}

/// What an approval for always covers.
#[derive(Serialize, Deserialize)]
pub struct ApprovalTerms {
    /// The digests of the effect's subject, and of the reason of each concern.
    pub subject: String,
    pub reasons: BTreeSet<String>,
    pub coverage: Coverage,
    pub words: String,
}

impl TrustStore {
    /// Stores an approval, which takes the place of one for the same request and the same `send`.
    pub(crate) fn add_persistent(&self, stored: &StoredApproval) -> Result<()> {
        let StoredApproval { approval, request, send, terms } = stored;
        let PersistentApproval { id, workspace, path, environment, address, approved_by, time, .. } = approval;
        let terms = terms.as_ref().map(|terms| serde_json::json!(terms).to_string());
        let insert = format!("INSERT OR REPLACE INTO standing ({COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?,?)");
        let values =
            params![id, workspace.to_str(), path, environment, address, approved_by, time, request, send, terms];
        self.database.with(|connection| connection.execute(&insert, values))?;
        Ok(())
    }

    /// The approvals of all workspaces, the oldest first, each with the request that it was given for.
    pub fn all_persistent(&self) -> Result<Vec<(PersistentApproval, Fingerprint)>> {
        if !self.database.exists() {
            return Ok(Vec::new());
        }
        let stored = self.database.with(read_approvals)?;
        Ok(stored.into_iter().map(|stored| (stored.approval, stored.request)).collect())
    }

    /// Binds an approval to the fingerprint that its request has after its files have moved.
    pub fn set_persistent_request(&self, id: &str, request: Fingerprint) -> Result<()> {
        let update = "UPDATE OR REPLACE standing SET request_digest = ? WHERE id = ?";
        self.database.with(|connection| connection.execute(update, params![request, id]))?;
        Ok(())
    }

    pub fn remove_persistent(&self, id: &str) -> Result<()> {
        self.database.with(|connection| connection.execute("DELETE FROM standing WHERE id = ?", [id]))?;
        Ok(())
    }
}

pub(super) fn read_approvals(connection: &Connection) -> rusqlite::Result<Vec<StoredApproval>> {
    connection
        .prepare(&format!("SELECT {COLUMNS} FROM standing ORDER BY time"))?
        .query_map([], read_approval)?
        .collect()
}

fn read_approval(row: &Row) -> rusqlite::Result<StoredApproval> {
    let terms: Option<ApprovalTerms> =
        row.get::<_, Option<String>>("terms")?.map(|text| from_json(&text)).transpose()?;
    let approval = PersistentApproval {
        id: row.get("id")?,
        workspace: row.get::<_, String>("workspace")?.into(),
        path: row.get("path")?,
        environment: row.get("environment")?,
        address: row.get("address")?,
        covers: terms.as_ref().map_or("any query, headers and body", |terms| &terms.words).to_owned(),
        approved_by: row.get("approved_by")?,
        time: row.get("time")?,
    };
    Ok(StoredApproval { approval, request: row.get("request_digest")?, send: row.get("send_digest")?, terms })
}

/// Reads a column that holds JSON.
pub(super) fn from_json<T: DeserializeOwned>(text: &str) -> rusqlite::Result<T> {
    serde_json::from_str(text).map_err(|cause| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, cause.into()))
}
