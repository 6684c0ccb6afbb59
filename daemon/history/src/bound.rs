//! Takes exchanges out of history: the oldest, to keep it within its bound, and those that someone asks for.

use echolot_proto::Result;
use echolot_proto::history::{MAX_EXCHANGES, MAX_HISTORY_BYTES};
use rusqlite::{Row, params};

use crate::History;

/// Looking after every exchange would slow a run down. One with a large body is looked after at once.
const PRUNE_EVERY: i64 = 100;

impl History {
    /// Of all that `workspace` has.
    pub fn ids(&self, workspace: &str) -> Result<Vec<String>> {
        let select = "SELECT id FROM exchanges WHERE workspace = ? ORDER BY sequence DESC";
        self.past.with(|connection| connection.prepare(select)?.query_map([workspace], |row| row.get(0))?.collect())
    }

    /// Also wipes them from the files, and gives the space back. Returns how many there were.
    pub fn delete(&self, workspace: &str, ids: &[String]) -> Result<usize> {
        let delete =
            "DELETE FROM exchanges WHERE workspace = ? AND id IN (SELECT value FROM json_each(?)) RETURNING id";
        let deleted = self.remove(delete, params![workspace, serde_json::Value::from(ids).to_string()])?;
        if let Err(cause) =
            self.past.with(|connection| connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"))
        {
            tracing::warn!("History could not be compacted. {cause}");
        }
        Ok(deleted)
    }

    pub(crate) fn after_adding(&self, sequences: &[i64], is_large: bool) {
        if (is_large || sequences.iter().any(|sequence| sequence % PRUNE_EVERY == 0))
            && let Err(cause) = self.prune(MAX_EXCHANGES, MAX_HISTORY_BYTES)
        {
            tracing::warn!("History could not be pruned. {cause}");
        }
    }

    /// The newest stays whatever its size, since its handle has just been given out.
    fn prune(&self, exchanges: u32, bytes: u64) -> Result<()> {
        let last_to_go = self.past.with(|connection| {
            let pair = |row: &Row| Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)?));
            let mut excess = connection.prepare_cached("SELECT exchanges - ?, bytes - ? FROM totals")?;
            let (mut exchanges, mut bytes) = excess.query_row(params![exchanges, bytes.cast_signed()], pair)?;
            let mut oldest = connection.prepare_cached(
                "SELECT sequence, size + octet_length(messages) FROM exchanges
                 WHERE sequence < (SELECT max(sequence) FROM exchanges) ORDER BY sequence",
            )?;
            let (mut oldest, mut last) = (oldest.query_map([], pair)?, None);
            while (exchanges > 0 || bytes > 0)
                && let Some((sequence, size)) = oldest.next().transpose()?
            {
                (exchanges, bytes, last) = (exchanges - 1, bytes - size, Some(sequence));
            }
            Ok(last)
        })?;
        let delete = "DELETE FROM exchanges WHERE sequence <= ? RETURNING id";
        last_to_go.map_or(Ok(()), |last| self.remove(delete, params![last]).map(drop))
    }

    fn remove(&self, delete: &str, values: &[&dyn rusqlite::ToSql]) -> Result<usize> {
        let ids: Vec<String> = self
            .past
            .with(|connection| connection.prepare_cached(delete)?.query_map(values, |row| row.get(0))?.collect())?;
        // Most have no file.
        ids.iter().for_each(|id| drop(std::fs::remove_file(self.body_file(id))));
        Ok(ids.len())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use echolot_proto::{Caller, Home};

    use super::*;
    use crate::{Messages, Record};

    #[test]
    fn the_oldest_go_with_their_files_and_the_newest_stays() {
        let folder = tempfile::tempdir().unwrap();
        let environment = [("ECHOLOT_HOME".to_owned(), folder.path().display().to_string())].into_iter().collect();
        let history = History::new(Home::of(&Caller { environment, ..Caller::default() }).unwrap());
        let add = |size| {
            let record = Record { size, ..Record::default() };
            history.add(&record, &Messages::default(), std::io::repeat(0).take(size)).unwrap().0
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
