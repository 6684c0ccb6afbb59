//! One SQLite file that several processes share, and what happens when it is damaged.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use echolot_proto::{Error, Home, Result, lock};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

/// In pages.
const MAX_INHERITED_LOG: i64 = 1_000;
/// Together they take about 10 s.
const MAX_PAUSES: i32 = 410;

/// The name and the tables of a database.
pub struct Schema {
    pub name: &'static str,
    /// A sentence on what is lost when the database has to start anew.
    pub loss: &'static str,
    /// `user_version` counts the steps applied. Steps only ever add, so an older Echolot can use a newer database.
    pub steps: &'static [&'static str],
}

/// One SQLite file in the state directory.
pub struct Database {
    home: Home,
    file: PathBuf,
    schema: &'static Schema,
    /// Opened on first use, and again after a failure. With it goes the inode that it was opened on.
    connection: Mutex<Option<(Connection, Option<u64>)>>,
    warning: Mutex<Option<String>>,
}

impl Database {
    pub fn new(home: &Home, schema: &'static Schema) -> Self {
        let (file, (connection, warning)) = (home.path().join(format!("{}.sqlite", schema.name)), Default::default());
        Self { home: home.clone(), file, schema, connection, warning }
    }

    /// Whether it is open, and nothing in this process is using it.
    pub fn is_ready(&self) -> bool {
        self.connection.try_lock().is_ok_and(|slot| slot.is_some())
    }

    /// Frees the cached pages, unless the database is in use. They lie scattered among what calls have freed, and would
    /// keep several times their size resident.
    pub fn drop_cache(&self) {
        if let Ok(Some((connection, _))) = self.connection.try_lock().as_deref() {
            let _ = connection.execute_batch("PRAGMA shrink_memory");
        }
    }

    pub fn exists(&self) -> bool {
        self.file.exists()
    }

    /// Opening can take as long as a hundred sends on loopback, so it pays to do it beside other work.
    pub fn open_ahead(&self) {
        if self.exists() {
            // Whoever needs it next meets the same failure, and reports it.
            let _ = self.with(|_| Ok(()));
        }
    }

    /// Runs statements that hand a workspace's rows from the folder `?1` to the folder `?2`, in one transaction.
    pub fn move_rows(&self, statements: &[&str], from: &str, to: &str) -> Result<()> {
        if !self.exists() {
            return Ok(());
        }
        self.with(|connection| {
            let transaction = connection.unchecked_transaction()?;
            for statement in statements {
                transaction.execute(statement, [from, to])?;
            }
            transaction.commit()
        })
    }

    /// `work` runs a second time, on a new database, if this one turns out to be damaged.
    pub fn with<T>(&self, mut work: impl FnMut(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut slot = lock(&self.connection);
        // Another process may have set the file aside, or a person deleted it.
        let inode = self.inode();
        if slot.as_ref().is_none_or(|(_, opened)| *opened != inode) {
            *slot = None;
            self.home.create()?;
        }
        let mut attempt = |slot: &mut Option<_>| match slot {
            Some((connection, _)) => work(connection),
            None => work(&slot.insert((self.open()?, self.inode())).0),
        };
        let mut outcome = attempt(&mut slot);
        if outcome.as_ref().is_err_and(is_damage) {
            // Before the connection closes, which would take the write-ahead log with it.
            self.set_aside(inode)?;
            *slot = None;
            outcome = attempt(&mut slot);
        }
        outcome.map_err(|cause| {
            *slot = None;
            Error::io(format_args!("use {}", self.file.display()), cause)
                .hint("Check that the disk has room, and that you can write to the file.")
        })
    }

    fn inode(&self) -> Option<u64> {
        fs::metadata(&self.file).ok().map(|metadata| metadata.ino())
    }

    /// Switching to WAL ignores the busy timeout, so processes that open or move the file take turns.
    fn take_turn(&self) -> Option<File> {
        File::open(self.home.path()).ok().inspect(|folder| drop(folder.lock()))
    }

    fn open(&self) -> rusqlite::Result<Connection> {
        let _turn = self.take_turn();
        let mut connection = Connection::open(&self.file)?;
        connection.busy_handler(Some(wait_for_other_process))?;
        // A row changes half a dozen pages, each of which is summed and written whole. Only a new file takes this size.
        connection.pragma_update(None, "page_size", 1_024)?;
        connection.pragma_update(None, "wal_autocheckpoint", 4_000)?;
        connection.pragma_update(None, "journal_mode", "WAL")?;
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        // A process that ends leaves its log, and the next one reads all of it. After this, a write starts it anew.
        if connection.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| row.get::<_, i64>(1))? > MAX_INHERITED_LOG {
            // It is only slower without, as on a full disk.
            let _ = connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
        }
        if steps_applied(&connection)? < self.schema.steps.len() {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for (number, step) in (1..).zip(self.schema.steps).skip(steps_applied(&transaction)?) {
                transaction.execute_batch(step)?;
                transaction.pragma_update(None, "user_version", number)?;
            }
            transaction.commit()?;
        }
        Ok(connection)
    }

    fn set_aside(&self, damaged: Option<u64>) -> Result<()> {
        let _turn = self.take_turn();
        if self.inode() != damaged {
            return Ok(());
        }
        let stamp = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f");
        let aside = self.home.path().join(format!("{}{stamp}.sqlite", self.aside_prefix()));
        for ending in ["-wal", "-shm", ""] {
            let [from, to] = [&self.file, &aside].map(|file| with_ending(file, ending));
            if from.exists() {
                fs::rename(from, to).map_err(|cause| {
                    Error::io(format_args!("set the damaged {} aside", self.file.display()), cause)
                        .hint("Move it away, and a new one is made.")
                })?;
            }
        }
        tracing::warn!("{}", self.describe(&aside));
        *lock(&self.warning) = Some(self.describe(&aside));
        Ok(())
    }

    fn aside_prefix(&self) -> String {
        format!("{}.damaged-", self.schema.name)
    }

    fn describe(&self, aside: &Path) -> String {
        let Schema { name, loss, .. } = self.schema;
        let aside = aside.display();
        format!(
            "{name}.sqlite was damaged, so it was set aside as {aside} and a new one was made. {loss} \
             The `.recover` command of sqlite3 may still read it."
        )
    }

    pub fn take_warning(&self) -> Option<String> {
        lock(&self.warning).take()
    }

    pub fn damaged(&self) -> Vec<String> {
        let names = fs::read_dir(self.home.path()).into_iter().flatten().flatten();
        let is_aside = |name: &str| name.starts_with(&self.aside_prefix()) && name.ends_with(".sqlite");
        names.filter(|it| is_aside(&it.file_name().to_string_lossy())).map(|it| self.describe(&it.path())).collect()
    }
}

/// A short write runs on a worker of the runtime, whose other calls must go on while it waits.
fn wait_for_other_process(pauses: i32) -> bool {
    let pause = Duration::from_millis(u64::from(pauses.unsigned_abs() + 1).min(25));
    tokio::task::block_in_place(|| std::thread::sleep(pause));
    pauses < MAX_PAUSES
}

fn with_ending(file: &Path, ending: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

fn steps_applied(connection: &Connection) -> rusqlite::Result<usize> {
    connection.pragma_query_value(None, "user_version", |row| row.get::<_, u16>(0)).map(usize::from)
}
