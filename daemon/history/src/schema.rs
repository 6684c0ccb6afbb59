use std::fs::File;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, Result, TransactionBehavior};

/// `user_version` counts the steps applied. Steps only ever add, so an older Echolot can use a newer database.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE exchanges (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        workspace TEXT NOT NULL,
        environment TEXT,
        sender TEXT NOT NULL,
        path TEXT,
        started_ms INTEGER NOT NULL,
        method TEXT NOT NULL,
        url TEXT NOT NULL,
        status INTEGER,
        error TEXT,
        time_ms INTEGER NOT NULL,
        size INTEGER NOT NULL,
        messages TEXT NOT NULL,
        body BLOB
    );
    CREATE INDEX exchanges_by_workspace ON exchanges (workspace, sequence);
    CREATE TABLE agents_texts (
        workspace TEXT NOT NULL,
        workspace_id TEXT,
        digest BLOB NOT NULL,
        PRIMARY KEY (workspace, digest)
    );
    CREATE TABLE vouched (
        workspace TEXT NOT NULL,
        origin TEXT NOT NULL,
        environment TEXT NOT NULL,
        variable TEXT NOT NULL,
        PRIMARY KEY (workspace, origin, environment, variable)
    );
"];

pub(crate) fn open(file: &Path) -> Result<Connection> {
    // Switching to WAL ignores the busy timeout, so processes that start together take turns.
    let _turn = file.parent().and_then(|folder| File::open(folder).ok()).inspect(|folder| drop(folder.lock()));
    let mut connection = Connection::open(file)?;
    connection.busy_timeout(Duration::from_secs(10))?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    if steps_applied(&connection)? < MIGRATIONS.len() {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for (number, step) in (1..).zip(MIGRATIONS).skip(steps_applied(&transaction)?) {
            transaction.execute_batch(step)?;
            transaction.pragma_update(None, "user_version", number)?;
        }
        transaction.commit()?;
    }
    Ok(connection)
}

fn steps_applied(connection: &Connection) -> Result<usize> {
    connection.pragma_query_value(None, "user_version", |row| row.get::<_, u16>(0)).map(usize::from)
}
