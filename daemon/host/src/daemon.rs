//! The daemon's life: own the state directory, take the lock, bind the socket, serve until told to stop.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use echolot_engine::{Approvals, Engine};
use echolot_proto::{Code, Error, Home, Result, VERSION};
use interprocess::local_socket::tokio::Listener;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::config::Config;
use crate::{Host, connection};

/// How long calls under way get to end once the daemon stops.
const DRAIN: Duration = Duration::from_secs(8);

/// Runs until a signal or `daemon stop`, and logs to standard error. `program` is the running binary.
pub async fn run_daemon(home: Home, program: PathBuf) -> Result<()> {
    start_logging();
    own(home.path()).map_err(|cause| {
        Error::io(format_args!("use the state directory {}", home.path().display()), cause)
            .hint("Set ECHOLOT_HOME to a folder that you own and can write to.")
    })?;
    let _lock = take_lock(&home)?;
    let socket = home.socket();
    let listener = bind(&socket).map_err(|cause| Error::io(format_args!("listen on {}", socket.display()), cause))?;
    let watch = |kind| signal(kind).map_err(|cause| Error::io("watch for signals", cause));
    let (mut terminate, mut interrupt) = (watch(SignalKind::terminate())?, watch(SignalKind::interrupt())?);
    tracing::info!("echolotd {VERSION} (pid {}) is listening on {}", std::process::id(), socket.display());
    if let Err(error) = Config::load(&home) {
        tracing::warn!("Agents go headless until this is mended. {error}");
    }

    let engine = Engine::new(home.clone(), program, Some(Approvals::default()));
    let host = Arc::new(Host { engine, home, stop: CancellationToken::new() });
    let connections = TaskTracker::new();
    tokio::select! {
        () = accept(&listener, &host, &connections) => {}
        () = host.stop.cancelled() => {}
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    // Removes the socket, so that commands go headless from now on.
    drop(listener);
    host.stop.cancel();
    connections.close();
    let _ = tokio::time::timeout(DRAIN, connections.wait()).await;
    tracing::info!("echolotd stopped");
    Ok(())
}

async fn accept(listener: &Listener, host: &Arc<Host>, connections: &TaskTracker) {
    loop {
        match listener.accept().await {
            Ok(stream) if stream.peer_creds().is_ok_and(|peer| peer.euid() == Some(own_uid())) => {
                connections.spawn(connection::serve(host.clone(), stream));
            }
            Ok(_) => tracing::warn!("Turned away a connection from another user"),
            Err(cause) => {
                // Usually too many open files, which trying again at once would not mend.
                tracing::warn!("Could not accept a connection: {cause}");
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        }
    }
}

/// Only Echolot's own lines: its libraries log messages and URLs, which are not redacted.
fn start_logging() {
    use tracing_subscriber::prelude::*;
    let own = tracing_subscriber::filter::Targets::new().with_target("echolot", tracing::Level::INFO);
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(io::stderr);
    let _ = tracing_subscriber::registry().with(lines).with(own).try_init();
}

fn own(directory: &Path) -> io::Result<()> {
    if fs::symlink_metadata(directory).is_ok_and(|metadata| metadata.uid() != own_uid()) {
        return Err(io::Error::other("it belongs to another user"));
    }
    Home::create_private(directory)
}

/// Held for the daemon's life. The system releases it however the process ends.
fn take_lock(home: &Home) -> Result<File> {
    let failed = |cause| Error::io(format_args!("lock {}", home.lock().display()), cause);
    let file = File::options().create(true).append(true).open(home.lock()).map_err(failed)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(cause)) => Err(failed(cause)),
        Err(TryLockError::WouldBlock) => {
            Err(Error::new(Code::Conflict, format!("A daemon is running for {} already.", home.path().display()))
                .hint("`echolot daemon status` shows it, and `echolot daemon stop` ends it."))
        }
    }
}

/// With the lock held, a socket that is there belongs to a daemon that died.
fn bind(socket: &Path) -> io::Result<Listener> {
    own(socket.parent().unwrap_or(socket))?;
    if socket.symlink_metadata().is_ok() {
        fs::remove_file(socket)?;
    }
    let listener = ListenerOptions::new().name(socket.to_fs_name::<GenericFilePath>()?).create_tokio()?;
    // Set here, since interprocess's own `mode` fails on macOS. The directory keeps others out until then.
    fs::set_permissions(socket, fs::Permissions::from_mode(0o600))?;
    Ok(listener)
}

fn own_uid() -> u32 {
    rustix::process::geteuid().as_raw()
}
