//! Approvals that hold until their request changes.

use echolot_proto::Result;
use echolot_proto::approvals::PersistentApproval;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use rusqlite::{OptionalExtension, Row, params};
use sha2::{Digest, Sha256};

use super::TrustStore;

const COLUMNS: &str = "id, workspace, path, environment, address, approved_by, time";

/// A digest that stands for a list of texts, which may hold credentials. It is displayed in hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut digest = Sha256::new();
        for text in texts {
            // With its length before it, no text can pass for the start of the next.
            digest.update((text.len() as u64).to_be_bytes());
            digest.update(text);
        }
        Self(digest.finalize().into())
    }
}

impl ToSql for Fingerprint {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(assign)
    }
}

impl FromSql for Fingerprint {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        FromSql::column_result(value).map(Self)
    }
}

impl std::fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for byte in self.0 {
            write!(f, "{byte:02x}")?;
        }
        Ok(())
    }
}

impl TrustStore {
    /// Stores an approval. `request` stands for the saved request, and `send` for where it goes and what it does there.
    pub fn add_persistent(&self, approval: &PersistentApproval, request: Fingerprint, send: Fingerprint) -> Result<()> {
        let PersistentApproval { id, workspace, path, environment, address, approved_by, time } = approval;
        let insert = format!(
            "INSERT OR REPLACE INTO standing ({COLUMNS}, request_digest, send_digest) VALUES (?,?,?,?,?,?,?,?,?)"
        );
        let values = params![id, workspace.to_str(), path, environment, address, approved_by, time, request, send];
        self.database.with(|connection| connection.execute(&insert, values))?;
        Ok(())
    }

    pub fn find_persistent(
        &self,
        workspace: &str,
        request: Fingerprint,
        send: Fingerprint,
    ) -> Result<Option<PersistentApproval>> {
        if !self.database.exists() {
            return Ok(None);
        }
        let select =
            format!("SELECT {COLUMNS} FROM standing WHERE workspace = ? AND request_digest = ? AND send_digest = ?");
        let key = params![workspace, request, send];
        self.database.with(|connection| connection.prepare_cached(&select)?.query_row(key, read_approval).optional())
    }

    /// The approvals of all workspaces, the oldest first, each with the request that it was given for.
    pub fn all_persistent(&self) -> Result<Vec<(PersistentApproval, Fingerprint)>> {
        if !self.database.exists() {
            return Ok(Vec::new());
        }
        let select = format!("SELECT {COLUMNS}, request_digest FROM standing ORDER BY time");
        let read = |row: &Row| Ok((read_approval(row)?, row.get("request_digest")?));
        self.database.with(|connection| connection.prepare(&select)?.query_map([], read)?.collect())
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

fn read_approval(row: &Row) -> rusqlite::Result<PersistentApproval> {
    Ok(PersistentApproval {
        id: row.get("id")?,
        workspace: row.get::<_, String>("workspace")?.into(),
        path: row.get("path")?,
        environment: row.get("environment")?,
        address: row.get("address")?,
        approved_by: row.get("approved_by")?,
        time: row.get("time")?,
    })
}
