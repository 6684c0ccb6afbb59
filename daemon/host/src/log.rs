//! The daemon's log: `daemon.log`, which is rotated by size, and standard error.

use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::Mutex;

use echolot_proto::Home;
use tracing_subscriber::prelude::*;

const MAX_BYTES: u64 = 1_000_000;
const OLDER_FILES: usize = 3;

/// Call it with the lock held: only one process may rotate the file.
pub(crate) fn start(home: &Home) {
    // Only Echolot's own lines: its libraries log messages and URLs, which are not redacted.
    let own = tracing_subscriber::filter::Targets::new().with_target("echolot", tracing::Level::INFO);
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(Mutex::new(Log(home.clone())));
    let _ = tracing_subscriber::registry().with(lines).with(own).try_init();
    // A panic's message may quote what was being worked on.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("A bug stopped a task at {}", panic.location().map(ToString::to_string).unwrap_or_default());
    }));
}

struct Log(Home);

impl Log {
    /// Lines are rare, so the file is opened for each, and may be moved or deleted at any time.
    fn append(&self, line: &[u8]) -> io::Result<()> {
        let home = &self.0;
        if fs::metadata(home.log()).is_ok_and(|file| file.len() >= MAX_BYTES) {
            (1..OLDER_FILES).rev().for_each(|n| drop(fs::rename(home.older_log(n), home.older_log(n + 1))));
            fs::rename(home.log(), home.older_log(1))?;
        }
        File::options().create(true).append(true).open(home.log())?.write_all(line)
    }
}

/// Never fails: a full disk or a closed terminal is no reason to stop serving.
impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _ = (self.append(line), io::stderr().write_all(line));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
