//! Binds the daemon's socket, and keeps other users away from it.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::{fs, io};

use echolot_proto::Home;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::tokio::{Listener, Stream};
use interprocess::local_socket::{GenericFilePath, ListenerOptions};

/// Listens at `path`. The daemon's lock must be held, so that a socket which is there belongs to a daemon that died.
pub(crate) fn bind(path: &Path) -> io::Result<Listener> {
    claim_directory(path.parent().unwrap_or(path))?;
    if path.symlink_metadata().is_ok() {
        fs::remove_file(path)?;
    }
    let name = path.to_fs_name::<GenericFilePath>()?;
    let listener = ListenerOptions::new().name(name).create_tokio()?;
    // The mode is set here, since interprocess's own `mode` fails on macOS. The directory keeps others out until then.
    fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// Makes sure that a directory exists, belongs to this user, and is closed to all others.
pub(crate) fn claim_directory(directory: &Path) -> io::Result<()> {
    if fs::symlink_metadata(directory).is_ok_and(|metadata| metadata.uid() != own_uid()) {
        return Err(io::Error::other("it belongs to another user"));
    }
    Home::create_private(directory)
}

pub(crate) fn is_from_own_user(stream: &Stream) -> bool {
    stream.peer_creds().is_ok_and(|peer| peer.euid() == Some(own_uid()))
}

fn own_uid() -> u32 {
    rustix::process::geteuid().as_raw()
}
