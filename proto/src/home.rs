//! The state directory, and the files in it that both the CLI and the daemon have to find.

use std::path::{Path, PathBuf};

use echolot_platform::files::create_private_folder;
use echolot_platform::system::socket_path;

use crate::{Caller, Error, Result};

/// The state directory: `ECHOLOT_HOME`, or `~/.echolot`.
///
/// No XDG variable moves it. Some MCP clients strip those, and their agents would go headless unnoticed.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// The state directory that a caller's environment names.
    pub fn of(caller: &Caller) -> Result<Self> {
        if let Some(home) = caller.variable("ECHOLOT_HOME") {
            return Ok(Self(caller.resolve(home)));
        }
        match caller.variable("HOME") {
            Some(home) => Ok(Self(caller.resolve(home).join(".echolot"))),
            None => Err(Error::usage("Neither HOME nor ECHOLOT_HOME is set.")
                .hint("Set ECHOLOT_HOME to a folder where Echolot may keep its history.")),
        }
    }

    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The path of the daemon's settings.
    pub fn config(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    /// The path of the file that a running daemon keeps locked.
    pub fn lock(&self) -> PathBuf {
        self.0.join("daemon.lock")
    }

    /// The path of the daemon's log.
    pub fn log(&self) -> PathBuf {
        self.0.join("daemon.log")
    }

    /// The path of an earlier part of the log. The parts count from 1, the newest.
    pub fn older_log(&self, number: usize) -> PathBuf {
        self.0.join(format!("daemon.log.{number}"))
    }

    /// The path of the daemon's socket, which lies in the state directory unless that path would be too long.
    pub fn socket(&self) -> PathBuf {
        socket_path(&self.0)
    }

    /// Makes the state directory, so that only its owner can enter it.
    pub fn create(&self) -> Result<()> {
        create_private_folder(&self.0).map_err(|cause| {
            Error::io(format_args!("use the state directory {}", self.0.display()), cause)
                .hint("Set ECHOLOT_HOME to a folder that you own and can write to.")
        })
    }
}
