//! Reads, writes and locks the small files under `auth/` in the state directory.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use echolot_platform::files::create_private_folder;
use echolot_proto::{Code, Error, Home, Result};

/// How long to wait for a lock, which is longer than a renewal can take.
const LOCK_TIMEOUT: Duration = Duration::from_secs(45);

pub(crate) fn path(home: &Home, name: &str, extension: &str) -> PathBuf {
    home.path().join("auth").join(format!("{name}.{extension}"))
}

pub(crate) fn read(file: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(file) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io(format_args!("read {}", file.display()), cause)),
    }
}

/// Replaces the file at once, and waits for the disk: the file may be all that leads to a token which cannot be had
/// again.
pub(crate) fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    replace(file, bytes).map_err(|cause| Error::io(format_args!("write {}", file.display()), cause))
}

pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).map_err(|cause| Error::io(format_args!("move {}", from.display()), cause))
}

fn replace(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut temporary = tempfile::NamedTempFile::new_in(ensure_folder_of(file)?)?;
    temporary.write_all(bytes)?;
    temporary.as_file().sync_data()?;
    temporary.persist(file).map_err(|failed| failed.error)?;
    Ok(())
}

/// Takes a lock against other processes and other tasks of this one. It is held until the result is dropped.
pub(crate) async fn lock(home: &Home, name: &str) -> Result<File> {
    home.require_writable()?;
    let path = path(home, name, "lock");
    let failed = |cause| Error::io(format_args!("lock {}", path.display()), cause);
    ensure_folder_of(&path).map_err(failed)?;
    let file = File::options().create(true).append(true).open(&path).map_err(failed)?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
            Err(TryLockError::WouldBlock) if started.elapsed() > LOCK_TIMEOUT => {
                let message = format!("Another Echolot process has held {} for too long.", path.display());
                return Err(Error::new(Code::Conflict, message).hint("Look for one that was suspended, and end it."));
            }
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
}

/// Creates the folder that `file` lies in, and returns it.
fn ensure_folder_of(file: &Path) -> io::Result<&Path> {
    let folder = file.parent().unwrap_or(file);
    create_private_folder(folder)?;
    Ok(folder)
}
