//! Both ends of the daemon's socket. Each end makes sure that the other belongs to the same user.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, io};

use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::tokio::{Listener, Stream};
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixStream;

use crate::files::claim_private_folder;
use crate::user;

/// The daemon's end of the socket. Dropping it removes the socket's file.
pub struct SocketListener {
    listener: Listener,
}

impl SocketListener {
    /// Listens at `path`. The daemon's lock must be held, so that a socket which is there belongs to a daemon that
    /// died.
    pub fn bind(path: &Path) -> io::Result<Self> {
        claim_private_folder(path.parent().unwrap_or(path))?;
        if path.symlink_metadata().is_ok() {
            fs::remove_file(path)?;
        }
        let name = path.to_fs_name::<GenericFilePath>()?;
        let listener = ListenerOptions::new().name(name).create_tokio()?;
        // The mode is set here, since interprocess's own `mode` fails on macOS. The folder keeps others out until then.
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
        Ok(Self { listener })
    }

    /// Waits for the next connection. One from another user is closed at once, and gives `None`.
    pub async fn accept_own_user(&self) -> io::Result<Option<impl AsyncRead + AsyncWrite + Send + use<>>> {
        let stream = self.listener.accept().await?;
        let is_own_user = stream.peer_creds().is_ok_and(|peer| peer.euid() == Some(user::effective_id()));
        Ok(is_own_user.then_some(stream))
    }
}

/// A client's end of a connection.
///
/// This is the system's stream and not interprocess's own, on which `shutdown` does nothing. A client cancels a call by
/// closing the writing half alone.
pub type SocketStream = UnixStream;

/// Connects to the socket at `path`. Nothing should be sent before [`own_user_peer`] has vouched for the other end.
pub async fn connect(path: &Path) -> io::Result<SocketStream> {
    let name = path.to_fs_name::<GenericFilePath>()?;
    let Stream::UdSocket(stream) = Stream::connect(name).await?;
    let stream = UnixStream::from(stream);
    // If the listener's queue is full, interprocess returns a stream that is connected to nothing.
    stream.peer_addr()?;
    Ok(stream)
}

/// The process at the other end of a connection.
pub struct SocketPeer {
    /// The id of the process, if the system tells it.
    pub pid: Option<i32>,
}

/// Returns the process at the other end of `stream`, or `None` unless that is known to run as this user.
pub fn own_user_peer(stream: &SocketStream) -> Option<SocketPeer> {
    let peer = stream.peer_cred().ok()?;
    (peer.uid() == user::effective_id()).then(|| SocketPeer { pid: peer.pid() })
}
