//! The signals that ask a process to end. Watching for one takes a tokio runtime, and keeps it from ending the process.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;

use tokio::signal::unix::{Signal, SignalKind, signal};

/// Whether a signal that is watched for would arrive. Tokio passes it on through a socket pair, and Codex's sandbox
/// forbids sending on one.
pub fn can_be_watched() -> bool {
    UnixStream::pair().is_ok_and(|(mut sender, _receiver)| sender.write(&[0]).is_ok())
}

/// The requests to stop: Ctrl-C, and SIGTERM from another program.
pub struct StopSignals {
    terminate: Signal,
    interrupt: Signal,
}

impl StopSignals {
    pub fn watch() -> io::Result<Self> {
        Ok(Self { terminate: signal(SignalKind::terminate())?, interrupt: signal(SignalKind::interrupt())? })
    }

    /// Waits for the next signal of either kind.
    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}

/// The signal that this process's terminal has been closed.
pub struct HangupSignal {
    hangup: Signal,
}

impl HangupSignal {
    pub fn watch() -> io::Result<Self> {
        Ok(Self { hangup: signal(SignalKind::hangup())? })
    }

    /// Waits until the terminal is closed.
    pub async fn next(&mut self) {
        self.hangup.recv().await;
    }
}
