//! The tables of the trust store.

use echolot_history::DatabaseSchema;

pub const TRUST: DatabaseSchema = DatabaseSchema {
    name: "trust",
    loss: "Your rules and approvals for always are gone, and so is the record of what was accepted. No agent sends unasked until \
           you have run `echolot trust` in the workspace.",
    steps: TRUST_STEPS,
};

const TRUST_STEPS: &[&str] = &[
    "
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
    CREATE TABLE standing (
        id TEXT NOT NULL UNIQUE,
        workspace TEXT NOT NULL,
        request_digest BLOB NOT NULL,
        send_digest BLOB NOT NULL,
        path TEXT NOT NULL,
        environment TEXT,
        address TEXT NOT NULL,
        approved_by TEXT NOT NULL,
        time TEXT NOT NULL,
        PRIMARY KEY (workspace, request_digest, send_digest)
    );
",
    "
    CREATE TABLE beginning (
        only_row INTEGER PRIMARY KEY,
        follows_loss INTEGER NOT NULL
    );
    CREATE TABLE records (
        workspace TEXT PRIMARY KEY,
        revision INTEGER NOT NULL,
        guards TEXT NOT NULL,
        is_lost INTEGER NOT NULL
    );
    CREATE TABLE accepted (
        workspace TEXT NOT NULL,
        mark BLOB NOT NULL,
        PRIMARY KEY (workspace, mark)
    ) WITHOUT ROWID;
    CREATE TABLE record_folders (
        folder TEXT PRIMARY KEY,
        workspace TEXT NOT NULL
    );
    CREATE TABLE proposed_hosts (
        mark BLOB PRIMARY KEY
    );
",
    "
    -- An approval without terms covers any values in its query, headers and body.
    ALTER TABLE standing ADD COLUMN terms TEXT;
    CREATE TABLE rules (
        id TEXT NOT NULL UNIQUE,
        workspace TEXT NOT NULL,
        workspace_key TEXT NOT NULL,
        rule TEXT NOT NULL
    );
    -- The revision is new after each change to either table, so that a call need not read them.
    CREATE TABLE rules_revision (revision INTEGER NOT NULL);
    INSERT INTO rules_revision VALUES (random());
    CREATE TRIGGER rule_added AFTER INSERT ON rules BEGIN UPDATE rules_revision SET revision = random(); END;
    CREATE TRIGGER rule_changed AFTER UPDATE ON rules BEGIN UPDATE rules_revision SET revision = random(); END;
    CREATE TRIGGER rule_removed AFTER DELETE ON rules BEGIN UPDATE rules_revision SET revision = random(); END;
    CREATE TRIGGER standing_added AFTER INSERT ON standing BEGIN UPDATE rules_revision SET revision = random(); END;
    CREATE TRIGGER standing_changed AFTER UPDATE ON standing BEGIN UPDATE rules_revision SET revision = random(); END;
    CREATE TRIGGER standing_removed AFTER DELETE ON standing BEGIN UPDATE rules_revision SET revision = random(); END;
",
];
