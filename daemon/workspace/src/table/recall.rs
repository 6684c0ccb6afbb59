//! Keeps what the few files say that every call needs, for as long as the file system shows each unchanged.

use std::any::Any;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use super::{Parsed, Table};
use crate::Root;

const MAX_FILES: usize = 256;
const MAX_SIZE: u64 = 256 << 10;
/// A second write within one tick of the file system's clock would not show, so a newer file is not kept.
const FINE_TICK: Duration = Duration::from_millis(50);
const COARSE_TICK: Duration = Duration::from_secs(3);

/// The device, the inode, the size, and the time of the last change, which no program can set.
type Stamp = (u64, u64, u64, Duration);
type AnyParsed = Arc<dyn Any + Send + Sync>;

static KEPT: Mutex<BTreeMap<PathBuf, (Stamp, AnyParsed)>> = Mutex::new(BTreeMap::new());

impl<T: Default + Clone + Send + Sync + 'static> Parsed<T> {
    /// Like [`Self::read`], for a `read` that depends on the file alone.
    pub(crate) fn recall(root: &Root, file: &str, read: fn(&mut Table) -> T) -> Self {
        let path = root.path().join(file);
        let Some(stamp) = settled_stamp(&path) else { return Self::read(root, file, read) };
        let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept().get(&path).filter(|(then, _)| *then == stamp).map(|(_, parsed)| parsed.clone());
        if let Some(parsed) = known.as_ref().and_then(|parsed| parsed.downcast_ref::<Self>()) {
            return parsed.clone();
        }
        let (parsed, mut kept) = (Self::read(root, file, read), kept());
        if kept.len() >= MAX_FILES {
            kept.clear();
        }
        // What kept a file from being read may pass without a change to it.
        if parsed.diagnostics.is_empty() {
            kept.insert(path, (stamp, Arc::new(parsed.clone())));
        }
        parsed
    }
}

/// `None` for a link too, since where that leads has to be checked.
fn settled_stamp(path: &std::path::Path) -> Option<Stamp> {
    let file = path.symlink_metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_SIZE)?;
    let changed = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    let tick = if changed.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
    ((UNIX_EPOCH + changed).elapsed().ok()? > tick).then(|| (file.dev(), file.ino(), file.len(), changed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_the_same_length_shows_at_once() {
        let folder = tempfile::tempdir().unwrap();
        let root = Root::at(folder.path()).unwrap();
        let name = || Parsed::recall(&root, "it.toml", |table| table.text("name")).value.unwrap();
        for (word, pause) in
            [("one", FINE_TICK * 2), ("two", Duration::ZERO), ("six", FINE_TICK * 2), ("ten", Duration::ZERO)]
        {
            std::fs::write(folder.path().join("it.toml"), format!("name = '{word}'")).unwrap();
            std::thread::sleep(pause);
            assert_eq!([name(), name()], [word, word]);
        }
    }
}
