//! Approvals that hold until their request changes.

use echolot_proto::Result;
use echolot_proto::approvals::Standing;
use rusqlite::{OptionalExtension, Row, params};
use sha2::{Digest, Sha256};

use crate::History;

const COLUMNS: &str = "id, workspace, path, environment, address, approved_by, time";

/// Stands for a list of texts, which may hold credentials.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fingerprint(pub(crate) [u8; 32]);

impl Fingerprint {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let add =
            |digest: Sha256, text: &str| digest.chain_update((text.len() as u64).to_be_bytes()).chain_update(text);
        Self(texts.into_iter().fold(Sha256::new(), add).finalize().into())
    }
}

/// In hex.
impl std::fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl History {
    /// `request` is the saved request, and `send` where it goes and what it does there.
    pub fn add_standing(&self, standing: &Standing, request: Fingerprint, send: Fingerprint) -> Result<()> {
        let Standing { id, workspace, path, environment, address, approved_by, time } = standing;
        let insert = format!(
            "INSERT OR REPLACE INTO standing ({COLUMNS}, request_digest, send_digest) VALUES (?,?,?,?,?,?,?,?,?)"
        );
        let values = params![id, workspace.to_str(), path, environment, address, approved_by, time, request.0, send.0];
        self.trust.with(|connection| connection.execute(&insert, values).map(drop))
    }

    pub fn find_standing(&self, workspace: &str, request: Fingerprint, send: Fingerprint) -> Result<Option<Standing>> {
        if !self.trust.exists() {
            return Ok(None);
        }
        let select =
            format!("SELECT {COLUMNS} FROM standing WHERE workspace = ? AND request_digest = ? AND send_digest = ?");
        let key = params![workspace, request.0, send.0];
        self.trust.with(|connection| connection.prepare_cached(&select)?.query_row(key, standing).optional())
    }

    /// Oldest first, each with the request that it was given for.
    pub fn all_standing(&self) -> Result<Vec<(Standing, Fingerprint)>> {
        if !self.trust.exists() {
            return Ok(Vec::new());
        }
        let select = format!("SELECT {COLUMNS}, request_digest FROM standing ORDER BY time");
        let read = |row: &Row| Ok((standing(row)?, Fingerprint(row.get("request_digest")?)));
        self.trust.with(|connection| connection.prepare(&select)?.query_map([], read)?.collect())
    }

    pub fn remove_standing(&self, id: &str) -> Result<()> {
        self.trust.with(|connection| connection.execute("DELETE FROM standing WHERE id = ?", [id]).map(drop))
    }
}

fn standing(row: &Row) -> rusqlite::Result<Standing> {
    Ok(Standing {
        id: row.get("id")?,
        workspace: row.get::<_, String>("workspace")?.into(),
        path: row.get("path")?,
        environment: row.get("environment")?,
        address: row.get("address")?,
        approved_by: row.get("approved_by")?,
        time: row.get("time")?,
    })
}
