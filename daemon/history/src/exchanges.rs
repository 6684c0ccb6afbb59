use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::LazyLock;

use echolot_proto::send::{McpError, Pair};
use echolot_proto::{Error, Home, Result};
use rusqlite::{OptionalExtension, Row, Statement, Transaction, params};
use serde::{Deserialize, Serialize};

use crate::History;

/// A larger body gets a file of its own in `bodies/`.
const MAX_INLINE_BODY: u64 = 256 << 10;
const COLUMNS: &str = "id, workspace, environment, sender, path, started_ms, method, url, status, error, time_ms, size, \
    subject, mcp_error";
static INSERT: LazyLock<String> =
    LazyLock::new(|| format!("INSERT INTO exchanges ({COLUMNS}, messages, body) VALUES (?{})", ", ?".repeat(15)));

/// What a list of exchanges shows of each.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The workspace's folder. Empty for a send outside of one.
    pub workspace: String,
    pub environment: Option<String>,
    /// `person`, or `agent:` and the client's name.
    pub sender: String,
    /// The saved request, if it was one.
    pub path: Option<String>,
    pub started_ms: i64,
    pub method: String,
    pub url: String,
    /// The tool, resource or prompt of an MCP call.
    pub subject: Option<String>,
    /// One of these three is set.
    pub mcp_error: Option<McpError>,
    pub status: Option<u16>,
    pub error: Option<String>,
    pub time_ms: u64,
    pub size: u64,
}

impl Record {
    /// In UTC, to the second.
    pub fn started(&self) -> String {
        format!("{:.0}", jiff::Timestamp::from_millisecond(self.started_ms).unwrap_or_default())
    }
}

/// The rest of an exchange but for the response's body. Stored as JSON.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Messages {
    pub request_headers: Vec<Pair>,
    pub request_body: Option<String>,
    pub response_headers: Vec<Pair>,
}

pub struct Entry {
    /// Random, so that one is never reused.
    pub id: String,
    pub record: Record,
}

pub enum StoredBody {
    Inline(Vec<u8>),
    File(File),
}

/// An exchange that is ready for the database.
pub(crate) struct NewRow {
    pub id: String,
    record: Record,
    messages: String,
    /// `None` if it has a file.
    body: Option<Vec<u8>>,
}

impl History {
    /// Returns the new id, and the body as it was stored.
    pub fn add(&self, record: &Record, messages: &Messages, body: impl Read) -> Result<(String, StoredBody)> {
        let (row, body) = self.new_row(record, messages, body)?;
        self.insert(std::slice::from_ref(&row))?;
        Ok((row.id, body))
    }

    pub(crate) fn new_row(
        &self,
        record: &Record,
        messages: &Messages,
        body: impl Read,
    ) -> Result<(NewRow, StoredBody)> {
        let random = uuid::Uuid::new_v4().simple().to_string();
        let id = format!("h_{}{}", &random[..8], &random[26..]);
        let messages = serde_json::to_string(messages).map_err(Error::internal)?;
        let body = self.store_body(&id, body).map_err(|cause| Error::io("store the response", cause))?;
        let inline = match &body {
            StoredBody::Inline(bytes) => Some(bytes.clone()),
            StoredBody::File(_) => None,
        };
        Ok((NewRow { id, record: record.clone(), messages, body: inline }, body))
    }

    /// All of them, or none.
    pub(crate) fn insert(&self, rows: &[NewRow]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let inserted = self.past.with(|connection| {
            let transaction = (rows.len() > 1).then(|| connection.unchecked_transaction()).transpose()?;
            let mut insert = connection.prepare_cached(&INSERT)?;
            let sequences = rows.iter().map(|row| row.insert(&mut insert)).collect::<rusqlite::Result<Vec<_>>>()?;
            transaction.map_or(Ok(()), Transaction::commit).map(|()| sequences)
        });
        let mut with_files = rows.iter().filter(|row| row.body.is_none());
        match &inserted {
            Ok(sequences) => self.after_adding(sequences, with_files.next().is_some()),
            Err(_) => with_files.for_each(|row| drop(std::fs::remove_file(self.body_file(&row.id)))),
        }
        inserted.map(drop)
    }

    /// Newest first, starting after the entry `before`. `search` is looked for in the method, URL, path,
    /// subject and sender.
    pub fn list(&self, workspace: &str, search: &str, before: Option<&str>, limit: u32) -> Result<Vec<Entry>> {
        let select = format!(
            "SELECT {COLUMNS} FROM exchanges
             WHERE workspace = ?1
               AND sequence < coalesce((SELECT sequence FROM exchanges WHERE id = ?3), iif(?3 IS NULL, 1 << 62, 0))
               AND instr(lower(concat_ws(' ', method, url, path, subject, sender)), lower(?2))
             ORDER BY sequence DESC LIMIT ?4"
        );
        self.past.with(|connection| {
            connection.prepare_cached(&select)?.query_map(params![workspace, search, before, limit], entry)?.collect()
        })
    }

    /// Finds only what belongs to `workspace`.
    pub fn open(&self, workspace: &str, id: &str) -> Result<Option<(Entry, StoredBody)>> {
        let select = format!("SELECT {COLUMNS}, body FROM exchanges WHERE workspace = ? AND id = ?");
        let found = self.past.with(|connection| {
            let read = |row: &Row| Ok((entry(row)?, row.get::<_, Option<Vec<u8>>>("body")?));
            connection.prepare_cached(&select)?.query_row([workspace, id], read).optional()
        })?;
        let Some((entry, inline)) = found else { return Ok(None) };
        let body = match inline {
            Some(bytes) => StoredBody::Inline(bytes),
            None => File::open(self.body_file(&entry.id)).map(StoredBody::File).map_err(|cause| {
                Error::io(format_args!("read the body of {id}"), cause).hint("Send the request again.")
            })?,
        };
        Ok(Some((entry, body)))
    }

    pub fn messages(&self, id: &str) -> Result<Messages> {
        let select = "SELECT messages FROM exchanges WHERE id = ?";
        let text: String = self.past.with(|connection| connection.query_row(select, [id], |row| row.get(0)))?;
        serde_json::from_str(&text).map_err(|cause| Error::io(format_args!("read the headers of {id}"), cause))
    }

    fn store_body(&self, id: &str, mut body: impl Read) -> io::Result<StoredBody> {
        let mut start = Vec::new();
        if body.by_ref().take(MAX_INLINE_BODY).read_to_end(&mut start)? < MAX_INLINE_BODY as usize {
            return Ok(StoredBody::Inline(start));
        }
        Home::create_private(&self.bodies())?;
        let mut file = tempfile::NamedTempFile::new_in(self.bodies())?;
        io::copy(&mut io::BufReader::with_capacity(1 << 18, start.as_slice().chain(body)), &mut file)?;
        Ok(StoredBody::File(file.persist(self.body_file(id))?))
    }

    fn bodies(&self) -> PathBuf {
        self.home.path().join("bodies")
    }

    pub(crate) fn body_file(&self, id: &str) -> PathBuf {
        self.bodies().join(id)
    }
}

impl NewRow {
    /// Returns its place in the sequence.
    fn insert(&self, statement: &mut Statement) -> rusqlite::Result<i64> {
        let Self { id, record, messages, body } = self;
        let Record { workspace, environment, sender, path, started_ms, method, url, status, error, .. } = record;
        statement.insert(params![
            id,
            workspace,
            environment,
            sender,
            path,
            started_ms,
            method,
            url,
            status,
            error,
            record.time_ms.cast_signed(),
            record.size.cast_signed(),
            record.subject,
            record.mcp_error.map(McpError::name),
            messages,
            body
        ])
    }
}

fn entry(row: &Row) -> rusqlite::Result<Entry> {
    let record = Record {
        workspace: row.get("workspace")?,
        environment: row.get("environment")?,
        sender: row.get("sender")?,
        path: row.get("path")?,
        started_ms: row.get("started_ms")?,
        method: row.get("method")?,
        url: row.get("url")?,
        subject: row.get("subject")?,
        mcp_error: row.get::<_, Option<String>>("mcp_error")?.and_then(|name| McpError::from_name(&name)),
        status: row.get("status")?,
        error: row.get("error")?,
        time_ms: row.get::<_, i64>("time_ms")?.cast_unsigned(),
        size: row.get::<_, i64>("size")?.cast_unsigned(),
    };
    Ok(Entry { id: row.get("id")?, record })
}
