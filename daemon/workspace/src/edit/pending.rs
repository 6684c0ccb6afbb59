//! The folder `.echolot-change`, which a workspace has only while a change is under way, or after one was killed.
//!
//! A change is staged there first. Then the list of its steps appears, and the steps are taken. Whoever finds the folder
//! while nobody holds the workspace's lock finishes the work: without a list it throws the folder away, and with one it
//! takes the remaining steps, or undoes them all if a file has changed meanwhile.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use echolot_proto::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::copy::remove;
use super::step::{Bounds, Step};
use crate::Root;
use crate::requests::REQUESTS;

pub(crate) const PENDING: &str = ".echolot-change";
/// These three mirror the workspace's paths: what is to come, what it replaces, and what has been taken out.
pub(super) const NEW: &str = ".echolot-change/new";
pub(super) const OLD: &str = ".echolot-change/old";
pub(super) const DELETED: &str = ".echolot-change/deleted";
const STEPS: &str = ".echolot-change/steps.json";
/// This file says that the workspace's own folder was made for the change.
const MADE_FOLDER: &str = ".echolot-change/made-folder";

pub(super) const AS_IT_WAS: &str = "The workspace is as it was.";

const FORMAT_VERSION: u32 = 1;
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
const LOCK_POLL: Duration = Duration::from_millis(2);
/// Where the file system has no locks, only its age tells that a change has no process any more.
const ABANDONED_AFTER: Duration = Duration::from_secs(20);

#[derive(Serialize, Deserialize)]
struct StepsFile<Steps> {
    echolot: u32,
    steps: Steps,
}

/// The sole right to change a workspace.
pub(super) struct Pending<'a> {
    root: &'a Root,
    _lock: File,
}

impl<'a> Pending<'a> {
    /// Waits for a change that is under way, finishes one that was killed, and makes an empty pending folder.
    pub fn begin(root: &'a Root, makes_workspace: bool) -> Result<Self> {
        let failed = |cause| Error::io(format_args!("write in {}", root.path().display()), cause).hint(AS_IT_WAS);
        let is_new_folder = makes_workspace && !root.path().exists();
        if is_new_folder {
            fs::create_dir_all(root.path()).map_err(failed)?;
        }
        let pending = wait_for(|| Self::try_lock(root))?;
        if root.holds(PENDING) {
            pending.recover()?;
            remove(&root.path().join(PENDING)).map_err(unfinished)?;
        }
        fs::create_dir(root.path().join(PENDING)).map_err(failed)?;
        if let Err(cause) = pending.write_marks(is_new_folder) {
            pending.discard();
            return Err(failed(cause));
        }
        Ok(pending)
    }

    /// From the moment that the list of steps is there, the change no longer depends on this process.
    pub fn commit(self, steps: &[Step]) -> Result<()> {
        let outcome = self.keep_readers_out().and_then(|_readers_lock| {
            self.publish(steps).map_err(|cause| Error::io(format_args!("write {STEPS}"), cause).hint(AS_IT_WAS))?;
            self.take_or_undo(steps, true)?
        });
        // Steps that could not be undone stay for the next command.
        if !self.root.holds(STEPS) {
            self.discard();
        }
        outcome
    }

    /// What cannot be removed now is only litter, and the next command tries again.
    pub fn discard(self) {
        let has_made_folder = self.root.holds(MADE_FOLDER);
        let _ = remove(&self.root.path().join(PENDING));
        if has_made_folder {
            // This removes only an empty folder.
            let _ = fs::remove_dir(self.root.path());
        }
    }

    /// `None` while another change is under way, also one of this process.
    fn try_lock(root: &'a Root) -> Result<Option<Self>> {
        let folder = File::open(root.path());
        let folder = folder.map_err(|cause| Error::io(format_args!("open {}", root.path().display()), cause))?;
        let is_free = match folder.try_lock() {
            Ok(()) => true,
            Err(TryLockError::WouldBlock) => false,
            Err(TryLockError::Error(_)) => age(&root.path().join(PENDING)).is_none_or(|age| age > ABANDONED_AFTER),
        };
        Ok(is_free.then_some(Self { root, _lock: folder }))
    }

    fn write_marks(&self, is_new_folder: bool) -> io::Result<()> {
        if is_new_folder {
            fs::write(self.root.path().join(MADE_FOLDER), "")?;
        }
        fs::write(self.root.path().join(PENDING).join(".gitignore"), "*\n")
    }

    fn keep_readers_out(&self) -> Result<Option<File>> {
        lock_requests(self.root, File::try_lock)
    }

    pub fn publish(&self, steps: &[Step]) -> io::Result<()> {
        let file = self.root.path().join(STEPS);
        let partial = file.with_extension("part");
        fs::write(&partial, serde_json::to_vec(&StepsFile { echolot: FORMAT_VERSION, steps })?)?;
        fs::rename(partial, file)
    }

    /// The inner error says why the steps were undone. The outer one means that the workspace is still half changed.
    fn take_or_undo(&self, steps: &[Step], allows_hidden: bool) -> Result<Result<()>> {
        let bounds = Bounds { root: self.root, allows_hidden };
        let outcome = steps.iter().try_for_each(|step| step.take(&bounds));
        if let Err(error) = &outcome {
            for step in steps.iter().rev() {
                step.undo(&bounds).map_err(|cause| unfinished(format_args!("{}, and then {cause}", error.message)))?;
            }
        }
        fs::remove_file(self.root.path().join(STEPS)).map_err(unfinished)?;
        Ok(outcome.map_err(|error| if error.hint.is_some() { error } else { error.hint(AS_IT_WAS) }))
    }

    /// Completes or undoes the steps that a killed process has left.
    fn recover(&self) -> Result<()> {
        if !self.root.holds(STEPS) {
            return Ok(());
        }
        if self.root.path().join(PENDING).is_symlink() {
            return Err(unfinished(format_args!("{PENDING} is a link")));
        }
        let text = self.root.read(STEPS).map_err(unfinished)?;
        let file: StepsFile<serde_json::Value> = serde_json::from_slice(&text).map_err(unfinished)?;
        if file.echolot > FORMAT_VERSION {
            return Err(unfinished("a newer version began it").hint("Upgrade Echolot."));
        }
        let steps: Vec<Step> = serde_json::from_value(file.steps).map_err(unfinished)?;
        steps.iter().try_for_each(Step::ensure_plain).map_err(|error| unfinished(error.message))?;
        let _readers_lock = self.keep_readers_out()?;
        // The workspace is whole either way.
        self.take_or_undo(&steps, false).map(drop)
    }
}

impl Root {
    /// Returns once the files show no half-made change. That nearly always takes one look at the disk.
    pub(crate) fn settle(&self) -> Result<()> {
        if !self.holds(PENDING) {
            return Ok(());
        }
        wait_for(|| match Pending::try_lock(self)? {
            Some(pending) => {
                pending.recover()?;
                pending.discard();
                Ok(Some(()))
            }
            None if self.holds(STEPS) => Ok(None),
            // A change that is being staged has touched nothing yet.
            None => Ok(Some(())),
        })
    }

    /// For a read of a few files that belong together. It is repeated if it ends in the middle of a change.
    pub(crate) fn read_settled<T>(&self, read: impl Fn() -> T) -> Result<T> {
        loop {
            let value = read();
            if !self.holds(STEPS) {
                return Ok(value);
            }
            self.settle()?;
        }
    }

    /// For a read of all requests, which takes so long that a whole change would fit inside it.
    pub(crate) fn read_locked<T>(&self, read: impl Fn() -> T) -> Result<T> {
        self.read_settled(|| lock_requests(self, File::try_lock_shared).map(|_readers_lock| read()))?
    }
}

/// The lock on `requests/` is held only while steps are taken, so staging holds up no reader. `None` if there is no such
/// folder, or the file system has no locks.
fn lock_requests(root: &Root, try_lock: fn(&File) -> Result<(), TryLockError>) -> Result<Option<File>> {
    // With the dot, only a folder opens. A named pipe would wait for ever.
    let Ok(folder) = File::open(root.path().join(format!("{REQUESTS}/."))) else { return Ok(None) };
    let is_locked = wait_for(|| match try_lock(&folder) {
        Ok(()) => Ok(Some(true)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(_)) => Ok(Some(false)),
    })?;
    Ok(is_locked.then_some(folder))
}

fn wait_for<T>(mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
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
    Some(path.symlink_metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

fn unfinished(cause: impl std::fmt::Display) -> Error {
    let cause = cause.to_string();
    let message =
        format!("An interrupted change can be neither completed nor undone: {}.", cause.trim_end_matches('.'));
    Error::new(Code::Conflict, message)
        .hint(format!("Remove the cause. To use the workspace as it stands, look through it and delete {PENDING}."))
}
