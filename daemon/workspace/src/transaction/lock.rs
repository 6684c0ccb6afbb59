//! The two file locks of a workspace: one on its own folder between writers, and one on `requests/` against readers.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use echolot_proto::{Code, Error, Result};

use super::PENDING;
use crate::Root;
use crate::paths::REQUESTS;

const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
const LOCK_POLL: Duration = Duration::from_millis(2);
/// Where the file system has no locks, only its age tells that a change has no process any more.
const ABANDONED_AFTER: Duration = Duration::from_secs(20);

/// Takes the writers' lock. Returns `None` while another change is under way, also one of this process.
pub(super) fn try_lock_workspace(root: &Root) -> Result<Option<File>> {
    let folder =
        File::open(root.path()).map_err(|cause| Error::io(format_args!("open {}", root.path().display()), cause))?;
    let is_free = match folder.try_lock() {
        Ok(()) => true,
        Err(TryLockError::WouldBlock) => false,
        Err(TryLockError::Error(_)) => age(&root.path().join(PENDING)).is_none_or(|age| age > ABANDONED_AFTER),
    };
    Ok(is_free.then_some(folder))
}

/// Waits for the lock on `requests/`. A writer holds it only while steps are taken, so staging holds up no reader.
///
/// Returns `None` if there is no such folder, or the file system has no locks.
pub(super) fn lock_requests(root: &Root, try_lock: fn(&File) -> Result<(), TryLockError>) -> Result<Option<File>> {
    // With the dot, only a folder opens. A named pipe would wait for ever.
    let Ok(folder) = File::open(root.path().join(format!("{REQUESTS}/."))) else { return Ok(None) };
    let is_locked = wait_for(|| match try_lock(&folder) {
        Ok(()) => Ok(Some(true)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(_)) => Ok(Some(false)),
    })?;
    Ok(is_locked.then_some(folder))
}

/// Repeats `attempt` until it yields a value or fails, or until the time for a lock is up.
pub(super) fn wait_for<T>(mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt()? {
            return Ok(value);
        }
        if started.elapsed() > LOCK_TIMEOUT {
            let message = format!("Another Echolot process has held this workspace for {LOCK_TIMEOUT:?}.");
            return Err(Error::new(Code::Conflict, message).hint("Look for one that was suspended, and end it."));
        }
        std::thread::sleep(LOCK_POLL);
    }
}

fn age(path: &Path) -> Option<Duration> {
    let modified = path.symlink_metadata().ok()?.modified().ok()?;
    Some(modified.elapsed().unwrap_or_default())
}
