//! Keeps what the few files say that every call needs, for as long as the file system shows each unchanged.

use std::any::Any;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, UNIX_EPOCH};

use echolot_proto::lock;

use crate::Root;

const MAX_FILES: usize = 256;
const MAX_SIZE: u64 = 256 << 10;
/// A second write within one tick of the file system's clock would not show, so a newer file is not kept.
const FINE_TICK: Duration = Duration::from_millis(50);
const COARSE_TICK: Duration = Duration::from_secs(3);

/// The device, the inode, the size, and the time of the last change, which no program can set.
type Stamp = (u64, u64, u64, Duration);
type AnyValue = Arc<dyn Any + Send + Sync>;

static KEPT: Mutex<BTreeMap<PathBuf, (Stamp, AnyValue)>> = Mutex::new(BTreeMap::new());

impl Root {
    /// What `read` last made of this file or folder, if that is unchanged. A failure may pass by itself, and is not kept.
    pub(crate) fn recall<T, E>(&self, file: &str, read: impl FnOnce() -> Result<T, E>) -> Result<T, E>
    where
        T: Clone + Send + Sync + 'static,
    {
        self.recall_up_to(MAX_SIZE, file, read)
    }

    /// The same for a kind of file of which a workspace has few, and which may have up to `max_size` bytes.
    pub fn recall_up_to<T, E>(&self, max_size: u64, file: &str, read: impl FnOnce() -> Result<T, E>) -> Result<T, E>
    where
        T: Clone + Send + Sync + 'static,
    {
        let path = self.path().join(file);
        let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != self.path());
        let Some(stamp) = settled_stamp(&path, max_size).filter(|_| !folders.any(Path::is_symlink)) else {
            return read();
        };
        let known = lock(&KEPT).get(&path).filter(|(then, _)| *then == stamp).map(|(_, value)| value.clone());
        if let Some(value) = known.as_ref().and_then(|value| value.downcast_ref::<T>()) {
            return Ok(value.clone());
        }
        let (value, mut kept) = (read()?, lock(&KEPT));
        if kept.len() >= MAX_FILES {
            kept.clear();
        }
        kept.insert(path, (stamp, Arc::new(value.clone())));
        Ok(value)
    }
}

/// `None` for a link too, since where that leads has to be checked.
fn settled_stamp(path: &Path, max_size: u64) -> Option<Stamp> {
    let file = path.symlink_metadata().ok().filter(|file| !file.is_symlink() && file.len() <= max_size)?;
    let changed = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    let tick = if changed.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
    ((UNIX_EPOCH + changed).elapsed().ok()? > tick).then(|| (file.dev(), file.ino(), file.len(), changed))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Parsed;

    #[test]
    fn a_new_or_deleted_file_shows_at_once() {
        let folder = tempfile::tempdir().unwrap();
        let (root, file) = (Root::at(folder.path()).unwrap(), folder.path().join("all/it.toml"));
        std::fs::create_dir(folder.path().join("all")).unwrap();
        let count_after_pause = || {
            let at_once = crate::workspace::toml_slugs(&root, "all").len();
            std::thread::sleep(FINE_TICK * 2);
            [at_once, crate::workspace::toml_slugs(&root, "all").len()]
        };
        assert_eq!(count_after_pause(), [0, 0]);
        std::fs::write(&file, "").unwrap();
        assert_eq!(count_after_pause(), [1, 1]);
        std::fs::remove_file(&file).unwrap();
        assert_eq!(count_after_pause(), [0, 0]);
    }

    #[test]
    fn a_folder_that_has_become_a_link_to_the_outside_is_noticed() {
        let (folder, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (root, inner, moved) =
            (Root::at(folder.path()).unwrap(), folder.path().join("a"), outside.path().join("a"));
        std::fs::create_dir(&inner).and_then(|()| std::fs::write(inner.join("it"), "text")).unwrap();
        std::thread::sleep(FINE_TICK * 2);
        let read = || root.recall("a/it", || root.read_text("a/it"));
        assert_eq!(read().unwrap(), "text");
        std::fs::rename(&inner, &moved).and_then(|()| std::os::unix::fs::symlink(&moved, &inner)).unwrap();
        assert!(read().unwrap_err().to_string().contains("outside the workspace"));
    }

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
