//! Tells where a workspace's mocks answer now, in this process or in another with the same state directory.
//!
//! A mock's process locks a file that is named after the port. The lock also ends if the process is killed.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use echolot_platform::files::create_private_folder;
use echolot_proto::lock;

/// The origin of every mock, without its port.
const MOCK_HOST: &str = "http://127.0.0.1:";

/// The origins at which the workspace's mocks answer now.
#[derive(Default)]
pub struct MockOrigins {
    in_this_process: Mutex<Vec<String>>,
    /// The folder with the locked files. A mock outside of any workspace has none.
    folder: Option<PathBuf>,
}

/// Shows other processes that a mock runs, until it is dropped.
pub struct MockAnnouncement {
    path: PathBuf,
    _locked: File,
}

impl MockOrigins {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { in_this_process: Mutex::default(), folder }
    }

    /// The origin of a mock that listens on `port`.
    pub fn origin_at(port: u16) -> String {
        format!("{MOCK_HOST}{port}")
    }

    /// Replaces the origins of this process's mocks.
    pub fn set(&self, origins: Vec<String>) {
        *lock(&self.in_this_process) = origins;
    }

    /// Tells other processes of the mock that this one has started at `origin`.
    pub fn announce(&self, origin: &str) -> io::Result<Option<MockAnnouncement>> {
        let Some((folder, path)) = self.folder.as_ref().zip(self.file_of(origin)) else { return Ok(None) };
        create_private_folder(folder)?;
        // The file gets its name once it is locked, so that a process which looks at it cannot be in the way.
        let staged = path.with_extension(uuid::Uuid::new_v4().simple().to_string());
        let file = File::create(&staged)?;
        file.lock()?;
        fs::rename(staged, &path)?;
        Ok(Some(MockAnnouncement { path, _locked: file }))
    }

    pub fn is_any_running(&self) -> bool {
        if !lock(&self.in_this_process).is_empty() {
            return true;
        }
        let files = self.folder.as_ref().and_then(|folder| fs::read_dir(folder).ok());
        files.is_some_and(|files| files.flatten().any(|file| is_locked(&file.path())))
    }

    pub fn answers_at(&self, origin: &str) -> bool {
        let is_own = lock(&self.in_this_process).iter().any(|running| running == origin);
        is_own || self.file_of(origin).is_some_and(|path| is_locked(&path))
    }

    fn file_of(&self, origin: &str) -> Option<PathBuf> {
        let port: u16 = origin.strip_prefix(MOCK_HOST)?.parse().ok()?;
        Some(self.folder.as_ref()?.join(port.to_string()))
    }
}

impl Drop for MockAnnouncement {
    fn drop(&mut self) {
        // A file that stays behind is not locked, and so means nothing.
        let _ = fs::remove_file(&self.path);
    }
}

fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
