//! Writes the daemon's log to `daemon.log`, which is rotated by size, and to standard error.

use std::fs::{self, File};
use std::io::{self, Write};

use echolot_proto::Home;

/// The size at which the file is rotated.
const MAX_BYTES: u64 = 1_000_000;
/// How many rotated files are kept.
const OLDER_FILES: usize = 3;

/// A writer that never fails, since a full disk or a closed terminal is no reason to stop serving.
pub(super) struct DaemonLogWriter {
    home: Home,
}

impl DaemonLogWriter {
    pub fn new(home: Home) -> Self {
        Self { home }
    }

    /// Opens the file anew for each line, so that it may be moved or deleted at any time. Lines are rare by default.
    fn append(&self, line: &[u8]) -> io::Result<()> {
        let path = self.home.log();
        if fs::metadata(&path).is_ok_and(|file| file.len() >= MAX_BYTES) {
            self.rotate()?;
        }
        let mut file = File::options().create(true).append(true).open(path)?;
        file.write_all(line)
    }

    fn rotate(&self) -> io::Result<()> {
        for number in (1..OLDER_FILES).rev() {
            // A young log has fewer older files, so some of these are missing.
            let _ = fs::rename(self.home.older_log(number), self.home.older_log(number + 1));
        }
        fs::rename(self.home.log(), self.home.older_log(1))
    }
}

impl Write for DaemonLogWriter {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _ = self.append(line);
        let _ = io::stderr().write_all(line);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
