//! Keeps what the few files say that every call needs, for as long as the file system shows each unchanged.

use std::any::Any;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, UNIX_EPOCH};

use echolot_platform::files::FileStamp;
use echolot_proto::lock;

use crate::Root;

const MAX_FILES: usize = 256;
const MAX_SIZE: u64 = 256 << 10;
/// A second write within one tick of the file system's clock would not show, so a newer file is not cached.
const FINE_TICK: Duration = Duration::from_millis(50);
/// The tick of a file system that keeps only whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(3);

static CACHE: Mutex<BTreeMap<PathBuf, CachedFile>> = Mutex::new(BTreeMap::new());

/// Returns what `load` last made of a file or folder if that is unchanged, and else calls `load`.
///
/// A failure is not cached, since it may pass by itself.
pub(crate) fn read<T, E>(root: &Root, file: &str, load: impl FnOnce() -> Result<T, E>) -> Result<T, E>
where
    T: Clone + Send + Sync + 'static,
{
    read_up_to(root, MAX_SIZE, file, load)
}

/// Reads through the cache a kind of file of which a workspace has few, and which may have up to `max_size` bytes.
pub fn read_up_to<T, E>(root: &Root, max_size: u64, file: &str, load: impl FnOnce() -> Result<T, E>) -> Result<T, E>
where
    T: Clone + Send + Sync + 'static,
{
    let path = root.path().join(file);
    let Some(stamp) = settled_stamp(&path, max_size) else { return load() };
    let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != root.path());
    if folders.any(Path::is_symlink) {
        return load();
    }
    if let Some(cached) = cached_value(&path, &stamp)
        && let Some(value) = cached.downcast_ref::<T>()
    {
        return Ok(value.clone());
    }

    let value = load()?;
    let mut cache = lock(&CACHE);
    if cache.len() >= MAX_FILES {
        cache.clear();
    }
    cache.insert(path, CachedFile { stamp, value: Arc::new(value.clone()) });
    Ok(value)
}

struct CachedFile {
    stamp: FileStamp,
    value: Arc<dyn Any + Send + Sync>,
}

fn cached_value(path: &Path, stamp: &FileStamp) -> Option<Arc<dyn Any + Send + Sync>> {
    let cache = lock(&CACHE);
    let cached = cache.get(path)?;
    (cached.stamp == *stamp).then(|| cached.value.clone())
}

/// Returns the stamp of a file that may be cached. One that is too new or too large may not, and neither may a link,
/// since where that leads has to be checked.
fn settled_stamp(path: &Path, max_size: u64) -> Option<FileStamp> {
    let metadata = path.symlink_metadata().ok()?;
    if metadata.is_symlink() || metadata.len() > max_size {
        return None;
    }
    let stamp = FileStamp::of(&metadata);
    let changed = stamp.changed_since_epoch()?;
    let tick = if changed.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
    let age = (UNIX_EPOCH + changed).elapsed().ok()?;
    (age > tick).then_some(stamp)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Parsed;

    #[test]
    fn a_new_or_deleted_file_shows_at_once() {
        let folder = tempfile::tempdir().unwrap();
        let root = Root::at(folder.path()).unwrap();
        let file = folder.path().join("all/it.toml");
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
        let folder = tempfile::tempdir().unwrap();
        let outside = tempfile::tempdir().unwrap();
        let root = Root::at(folder.path()).unwrap();
        let inner = folder.path().join("a");
        let moved = outside.path().join("a");
        std::fs::create_dir(&inner).unwrap();
        std::fs::write(inner.join("it"), "text").unwrap();
        std::thread::sleep(FINE_TICK * 2);
        let read = || super::read(&root, "a/it", || root.read_text("a/it"));
        assert_eq!(read().unwrap(), "text");
        std::fs::rename(&inner, &moved).unwrap();
        std::os::unix::fs::symlink(&moved, &inner).unwrap();
        assert!(read().unwrap_err().to_string().contains("outside the workspace"));
    }

    #[test]
    fn a_change_of_the_same_length_shows_at_once() {
        let folder = tempfile::tempdir().unwrap();
        let root = Root::at(folder.path()).unwrap();
        let name = || Parsed::read_cached(&root, "it.toml", |table| table.text("name")).value.unwrap();
        for (word, pause) in
            [("one", FINE_TICK * 2), ("two", Duration::ZERO), ("six", FINE_TICK * 2), ("ten", Duration::ZERO)]
        {
            std::fs::write(folder.path().join("it.toml"), format!("name = '{word}'")).unwrap();
            std::thread::sleep(pause);
            assert_eq!([name(), name()], [word, word]);
        }
    }
}
