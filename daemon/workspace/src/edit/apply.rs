//! Carries a change out: wholly or not at all, also if the process is killed on the way.

use std::fs;

use echolot_proto::Result;

use super::change::{Change, current_bytes};
use super::staging;
use crate::transaction::{PathContents, PendingChange, changed_after_reading};

impl Change {
    /// Writes the change to the disk. It refuses if a file has changed since it was read.
    pub fn apply(&self) -> Result<()> {
        let pending = PendingChange::begin(&self.root, self.workspace_folder)?;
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
            && self.deletions.iter().all(|deletion| self.root.holds(&deletion.path))
        {
            // Nothing was deleted, so the trash has only spare copies.
            let _ = fs::remove_dir_all(trash);
        }
        outcome
    }

    fn ensure_unchanged(&self) -> Result<()> {
        for write in &self.writes {
            if current_bytes(&self.root, &write.file)? != write.before {
                return Err(changed_after_reading(&write.file));
            }
        }
        for path_move in &self.moves {
            if self.root.holds(&path_move.to) {
                return Err(changed_after_reading(&path_move.to));
            }
        }
        for deletion in &self.deletions {
            if !PathContents::of(&self.root, &deletion.path).is_ok_and(|now| now == deletion.contents) {
                return Err(changed_after_reading(&deletion.path));
            }
        }
        Ok(())
    }
}
