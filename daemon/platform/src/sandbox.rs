//! Tells when a sandbox around this process, such as a coding agent's, is the cause of a failure.

use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixDatagram;
use std::path::Path;

use rustix::fs::Access;
use rustix::io::Errno;

/// Whether `cause` is what a sandbox answers with. A file's own permissions give another error.
pub fn is_refusal(cause: &io::Error) -> bool {
    matches!(Errno::from_io_error(cause), Some(Errno::PERM | Errno::ROFS))
}

/// Whether this process is forbidden a whole kind of socket. Nothing is sent to find that out.
///
/// Such a sandbox also cuts the network off, which looks like a server that is down or a name that does not exist.
pub fn forbids_sockets() -> bool {
    UnixDatagram::unbound().is_err_and(|cause| is_refusal(&cause))
        || UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).is_err_and(|cause| is_refusal(&cause))
}

/// Whether a file system in memory has been mounted over `folder`, or over its nearest ancestor that exists.
pub fn is_covered(folder: &Path) -> bool {
    let Some(existing) = folder.ancestors().find(|ancestor| ancestor.exists()) else { return false };
    let device_of = |path: &Path| path.metadata().ok().map(|metadata| metadata.dev());
    device_of(existing) != device_of(&existing.join("..")) && is_in_memory(existing)
}

#[cfg(target_os = "linux")]
fn is_in_memory(path: &Path) -> bool {
    const TMPFS_MAGIC: rustix::fs::FsWord = 0x0102_1994;
    rustix::fs::statfs(path).is_ok_and(|system| system.f_type == TMPFS_MAGIC)
}

/// The sandbox of macOS refuses a folder, and never covers it.
#[cfg(not(target_os = "linux"))]
fn is_in_memory(_: &Path) -> bool {
    false
}

/// Fails with the reason why this process may not make files in `folder`.
pub fn check_writable(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(folder, Access::WRITE_OK)?)
}
