//! The state directory, and the files in it that both the CLI and the daemon have to find.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Caller, Error, Result};

/// macOS allows 104 bytes for a socket's path, the closing NUL included.
const MAX_SOCKET_PATH: usize = 103;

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

    /// The path of the daemon's socket. It lies in the state directory, or under `/tmp` when that path would be too
    /// long for a socket.
    pub fn socket(&self) -> PathBuf {
        let real = fs::canonicalize(&self.0).unwrap_or_else(|_| self.0.clone());
        let socket = real.join("daemon.sock");
        if socket.as_os_str().len() <= MAX_SOCKET_PATH {
            return socket;
        }
        let owner = fs::metadata(&real).map_or(0, |metadata| metadata.uid());
        let hash = fnv1a(real.as_os_str().as_bytes());
        // TMPDIR is not used, since it differs between a login shell and a service.
        PathBuf::from(format!("/tmp/echolot-{owner}/{hash:016x}.sock"))
    }

    /// Makes the state directory, so that only its owner can enter it.
    pub fn create(&self) -> Result<()> {
        Self::create_private(&self.0).map_err(|cause| {
            Error::io(format_args!("use the state directory {}", self.0.display()), cause)
                .hint("Set ECHOLOT_HOME to a folder that you own and can write to.")
        })
    }

    /// Makes a directory that only its owner can enter, or closes an existing one to others.
    pub fn create_private(path: &Path) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        if fs::metadata(path)?.mode() & 0o077 != 0 {
            fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
        }
        Ok(())
    }
}

/// The FNV-1a hash. Every version must find the same socket, and the standard library's hasher may change.
fn fnv1a(bytes: &[u8]) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x0100_0000_01b3;

    let mut hash = OFFSET_BASIS;
    for &byte in bytes {
        hash ^= u64::from(byte);
        hash = hash.wrapping_mul(PRIME);
    }
    hash
}
