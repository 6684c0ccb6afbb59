//! Carries a change out: wholly or not at all, also if the process is killed on the way.

use std::fs;

use echolot_proto::{Code, Error, Result};

use super::change::{Change, Contents, current};
use super::pending::Pending;
use super::staging;

impl Change {
    /// Refuses if a file has changed since it was read.
    pub fn apply(&self) -> Result<()> {
        let pending = Pending::begin(&self.root, self.makes_workspace)?;
        let steps = self.ensure_unchanged().and_then(|()| staging::stage(self));
        let outcome = match steps {
            Ok(steps) => pending.commit(&steps),
            Err(error) => {
                pending.discard();
                Err(error)
            }
        };
        if outcome.is_err()
            && let Some(trash) = &self.trash
            && self.deletions.iter().all(|(path, _)| self.root.holds(path))
        {
            // Nothing was deleted, so the trash has only spare copies.
            let _ = fs::remove_dir_all(trash);
        }
        outcome
    }

    fn ensure_unchanged(&self) -> Result<()> {
        for write in &self.writes {
            if current(&self.root, &write.file)? != write.before {
                return Err(changed_after_reading(&write.file));
            }
        }
        for (_, to) in &self.moves {
            if self.root.holds(to) {
                return Err(changed_after_reading(to));
            }
        }
        for (path, before) in &self.deletions {
            if !Contents::of(&self.root, path).is_ok_and(|now| now == *before) {
                return Err(changed_after_reading(path));
            }
        }
        Ok(())
    }
}

pub(super) fn changed_after_reading(path: &str) -> Error {
    Error::new(Code::Conflict, format!("{path} changed after it was read."))
        .hint("Nothing was written. Read it again, and repeat the change if it still applies.")
}
