//! Keeps a reader from seeing a change that is half made.

use std::fs::File;

use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Error, Result};

use super::lock::{lock_requests, wait_for};
use super::pending::PendingChange;
use super::{PENDING, STEPS};
use crate::Root;

/// Returns once the files show no half-made change. That nearly always takes one look at the disk.
pub(crate) fn settle(root: &Root) -> Result<()> {
    if !root.holds(PENDING) {
        return Ok(());
    }
    wait_for(|| match PendingChange::try_lock(root)? {
        Some(pending) => {
            pending.recover()?;
            pending.discard();
            Ok(Some(()))
        }
        None if root.holds(STEPS) => Ok(None),
        // A change that is being staged has touched nothing yet.
        None => Ok(Some(())),
    })
}

/// Reads a few files that belong together. `read` is repeated if it ends in the middle of a change.
pub(crate) fn read_settled<T>(root: &Root, read: impl Fn() -> T) -> Result<T> {
    loop {
        let value = read();
        if !root.holds(STEPS) {
            return Ok(value);
        }
        settle(root)?;
    }
}

/// Reads with writers locked out. A read of all requests takes so long that a whole change would fit inside it.
pub(crate) fn read_locked<T>(root: &Root, read: impl Fn() -> T) -> Result<T> {
    read_settled(root, || {
        let _readers_lock = lock_requests(root, File::try_lock_shared)?;
        Ok(read())
    })?
}

/// Turns the error of a change that could not be settled into a diagnostic.
pub(crate) fn half_changed(error: Error) -> Diagnostic {
    let remedy = error.hint.unwrap_or_default();
    Diagnostic { severity: Severity::Error, file: PENDING.into(), line: None, message: error.message, remedy }
}
