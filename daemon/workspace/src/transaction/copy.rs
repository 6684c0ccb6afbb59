//! Copies, moves and removes a file or a whole folder, without following a link.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use echolot_platform::files::copy_link;

/// A copy from another disk grows under this name until it is whole.
const PARTIAL_COPY: &str = ".echolot-part";

/// Copies a file or a folder. Files keep their times, and on one disk they are hard links, which take no room.
pub(crate) fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    if metadata.is_symlink() {
        return copy_link(from, to);
    }
    if metadata.is_dir() {
        // A folder is only copied to be removed afterwards, which would then fail halfway.
        if metadata.permissions().readonly() {
            return Err(io::Error::other("a folder of it is read-only"));
        }
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            link_or_copy(&entry.path(), &to.join(entry.file_name()))?;
        }
        return Ok(());
    }
    match fs::hard_link(from, to) {
        Err(_) if metadata.is_file() => {
            fs::copy(from, to)?;
            File::open(to)?.set_modified(metadata.modified()?)
        }
        outcome => outcome,
    }
}

/// Renames a file or a folder, also into a folder that is mounted from another disk.
pub(super) fn transfer(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(cause) if cause.kind() == io::ErrorKind::CrossesDevices => {
            let partial = to.with_file_name(PARTIAL_COPY);
            remove(&partial)?;
            if let Err(cause) = link_or_copy(from, &partial).and_then(|()| fs::rename(&partial, to)) {
                let _ = remove(&partial);
                return Err(cause);
            }
            remove(from)
        }
        outcome => outcome,
    }
}

/// Removes a file or a folder. What is not there counts as removed.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(cause) => Err(cause),
    }
}
