//! Takes exchanges out of history: the oldest, to keep it within its bound, and those that someone asks for.

use echolot_proto::Result;
use echolot_proto::history::{MAX_EXCHANGES, MAX_HISTORY_BYTES};
use rusqlite::{Connection, Row, ToSql, params};

use crate::History;

/// History is pruned whenever so many exchanges have been added, since doing it after each would slow a run down.
const PRUNE_EVERY: i64 = 100;

impl History {
    /// The ids of all exchanges of `workspace`, the newest first.
    pub fn ids(&self, workspace: &str) -> Result<Vec<String>> {
        let select = "SELECT id FROM exchanges WHERE workspace = ? ORDER BY sequence DESC";
        self.database.with(|connection| connection.prepare(select)?.query_map([workspace], |row| row.get(0))?.collect())
    }

    /// Deletes exchanges, and returns how many there were. This also wipes them from the files, and gives the space
    /// back.
    pub fn delete(&self, workspace: &str, ids: &[String]) -> Result<usize> {
        let delete =
            "DELETE FROM exchanges WHERE workspace = ? AND id IN (SELECT value FROM json_each(?)) RETURNING id";
        let ids_as_json = serde_json::Value::from(ids).to_string();
        let deleted = self.remove(delete, params![workspace, ids_as_json])?;
        let compact = "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)";
        if let Err(cause) = self.database.with(|connection| connection.execute_batch(compact)) {
            tracing::warn!("History could not be compacted. {cause}");
        }
        Ok(deleted)
    }

    /// Prunes history if that is due after adding the exchanges at `sequences`. After a large body it is due at once.
    pub(crate) fn after_adding(&self, sequences: &[i64], has_large_body: bool) {
        let is_due = has_large_body || sequences.iter().any(|sequence| sequence % PRUNE_EVERY == 0);
        if is_due && let Err(cause) = self.prune(MAX_EXCHANGES, MAX_HISTORY_BYTES) {
            tracing::warn!("History could not be pruned. {cause}");
        }
    }

    /// Deletes the oldest exchanges until history is within both bounds.
    fn prune(&self, max_exchanges: u32, max_bytes: u64) -> Result<()> {
        let last = self.database.with(|connection| last_to_prune(connection, max_exchanges, max_bytes))?;
        if let Some(last) = last {
            self.remove("DELETE FROM exchanges WHERE sequence <= ? RETURNING id", params![last])?;
        }
        Ok(())
    }

    /// Runs a statement that deletes exchanges and returns their ids, and deletes the files of their bodies.
    fn remove(&self, delete: &str, values: &[&dyn ToSql]) -> Result<usize> {
        let ids: Vec<String> = self
            .database
            .with(|connection| connection.prepare_cached(delete)?.query_map(values, |row| row.get(0))?.collect())?;
        for id in &ids {
            // Most exchanges have no file.
            let _ = std::fs::remove_file(self.body_file(id));
        }
        Ok(ids.len())
    }
}

/// The sequence number up to which exchanges must go, if history exceeds a bound.
///
/// The newest exchange stays whatever its size, since its handle has just been given out.
fn last_to_prune(connection: &Connection, max_exchanges: u32, max_bytes: u64) -> rusqlite::Result<Option<i64>> {
    let two_numbers = |row: &Row| Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)?));
    let mut select_excess = connection.prepare_cached("SELECT exchanges - ?, bytes - ? FROM totals")?;
    let (mut excess_exchanges, mut excess_bytes) =
        select_excess.query_row(params![max_exchanges, max_bytes.cast_signed()], two_numbers)?;

    let mut select_oldest = connection.prepare_cached(
        "SELECT sequence, size + octet_length(messages) FROM exchanges
         WHERE sequence < (SELECT max(sequence) FROM exchanges) ORDER BY sequence",
    )?;
    let mut oldest_first = select_oldest.query_map([], two_numbers)?;
    let mut last = None;
    while excess_exchanges > 0 || excess_bytes > 0 {
        let Some((sequence, size)) = oldest_first.next().transpose()? else { break };
        excess_exchanges -= 1;
        excess_bytes -= size;
        last = Some(sequence);
    }
    Ok(last)
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use echolot_proto::{Caller, Home};

    use super::*;
    use crate::{ExchangeMessages, ExchangeRecord};

    #[test]
    fn the_oldest_go_with_their_files_and_the_newest_stays() {
        let folder = tempfile::tempdir().unwrap();
        let environment = [("ECHOLOT_HOME".to_owned(), folder.path().display().to_string())].into_iter().collect();
        let history = History::new(Home::of(&Caller { environment, ..Caller::default() }).unwrap());
        let add = |size| {
            let record = ExchangeRecord { size, ..ExchangeRecord::default() };
            let body = history.new_body(std::io::repeat(0).take(size)).unwrap();
            history.add(&record, &ExchangeMessages::default(), &body).unwrap();
            body.id
        };
        let mut ids = [10, 10, 300_000, 300_000, 10].map(add);
        ids.reverse();
        for (exchanges, bytes, left, files) in
            [(5, 700_000, 5, 2), (4, 700_000, 4, 2), (4, 400_000, 2, 1), (4, 1, 1, 0)]
        {
            history.prune(exchanges, bytes).unwrap();
            assert_eq!(history.ids("").unwrap(), ids[..left]);
            assert_eq!(std::fs::read_dir(folder.path().join("bodies")).unwrap().count(), files);
        }
    }
}
