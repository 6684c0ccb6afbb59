//! The tables of the history database.

use crate::database::DatabaseSchema;

pub(crate) const HISTORY: DatabaseSchema = DatabaseSchema {
    name: "history",
    loss: "Earlier exchanges and their handles are gone from history.",
    steps: HISTORY_STEPS,
};

const HISTORY_STEPS: &[&str] = &[
    "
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
    CREATE TABLE agent_calls (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT,
        agent TEXT NOT NULL,
        workspace TEXT NOT NULL,
        call TEXT NOT NULL
    );
",
    "
    ALTER TABLE exchanges ADD COLUMN subject TEXT;
    ALTER TABLE exchanges ADD COLUMN mcp_error TEXT;
    -- One row, so that a send need not count the whole table to keep it within its bound.
    CREATE TABLE totals (exchanges INTEGER NOT NULL, bytes INTEGER NOT NULL);
    INSERT INTO totals SELECT count(*), coalesce(sum(size + octet_length(messages)), 0) FROM exchanges;
    CREATE TRIGGER count_added AFTER INSERT ON exchanges BEGIN
        UPDATE totals SET exchanges = exchanges + 1, bytes = bytes + new.size + octet_length(new.messages);
    END;
    CREATE TRIGGER count_deleted AFTER DELETE ON exchanges BEGIN
        UPDATE totals SET exchanges = exchanges - 1, bytes = bytes - old.size - octet_length(old.messages);
    END;
",
    "
    CREATE TABLE agent_effects (
        call INTEGER NOT NULL,
        number INTEGER NOT NULL,
        effect TEXT NOT NULL,
        PRIMARY KEY (call, number)
    ) WITHOUT ROWID;
",
];
