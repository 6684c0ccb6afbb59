//! The daemon's life: own the state directory, take the lock, bind the socket, serve until told to stop.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use echolot_engine::Engine;
use echolot_proto::{Caller, Code, Error, Home, Result, VERSION};
use interprocess::local_socket::tokio::Listener;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};

use crate::config::ConfigFile;
use crate::{Host, connection, log, notifications, page};

/// How long cancelled calls get to record what they did.
const LAST_WORDS: Duration = Duration::from_secs(2);
/// Each agent and each connection to an API takes one. A login on macOS allows 256.
const OPEN_FILES: u64 = 10_000;
const LOCK_ATTEMPTS: usize = 10;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

/// Runs until a signal or `daemon stop`. `own_process` is this process, and `program` its binary.
pub async fn run_daemon(own_process: Caller, program: PathBuf) -> Result<()> {
    let home = Home::of(&own_process)?;
    own(home.path()).map_err(|cause| {
        Error::io(format_args!("use the state directory {}", home.path().display()), cause)
            .hint("Set ECHOLOT_HOME to a folder that you own and can write to.")
    })?;
    let _lock = take_lock(&home)?;
    log::start(&home);
    serve(home, own_process, program).await.inspect_err(|error| tracing::error!("{error}"))
}

async fn serve(home: Home, own_process: Caller, program: PathBuf) -> Result<()> {
    let watch = |kind| signal(kind).map_err(|cause| Error::io("watch for signals", cause));
    let (mut terminate, mut interrupt) = (watch(SignalKind::terminate())?, watch(SignalKind::interrupt())?);
    let mut signalled = async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
    allow_open_files();
    let socket = home.socket();
    let listener = bind(&socket).map_err(|cause| Error::io(format_args!("listen on {}", socket.display()), cause))?;
    tracing::info!("echolotd {VERSION} (pid {}) is listening on {}", std::process::id(), socket.display());

    let config = Arc::new(ConfigFile::of(&home));
    config.current();
    let tuned = config.clone();
    let engine =
        Engine::for_daemon(home, program, &echolot_mcp_server::Tools, Box::new(move || tuned.current().tuning()));
    let host = Host::new(engine, Some(config.clone()));
    let connections = &host.connections;
    page::resume(&host).await;
    // On a worker, which saves each connection two steps between threads.
    let accepting = tokio::spawn(accept(listener, host.clone()));
    tokio::select! {
        () = notifications::run(host.clone(), own_process) => {}
        () = host.tidy.run(&host.engine) => {}
        () = host.stopping.cancelled() => {}
        () = signalled() => {}
    }
    // Removes the socket, so that commands go headless from now on.
    accepting.abort();
    let _ = accepting.await;
    host.stopping.cancel();
    connections.close();
    tokio::select! {
        () = connections.wait() => {}
        () = tokio::time::sleep(config.current().drain()) => tracing::warn!("Cancelling the calls that are still under way"),
        () = signalled() => {}
    }
    host.stop.cancel();
    let _ = tokio::time::timeout(LAST_WORDS, connections.wait()).await;
    host.engine.shut_down().await;
    tracing::info!("echolotd stopped");
    Ok(())
}

fn allow_open_files() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < OPEN_FILES) {
        let current = Some(maximum.map_or(OPEN_FILES, |maximum| maximum.min(OPEN_FILES)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}

async fn accept(listener: Listener, host: Arc<Host>) {
    loop {
        match listener.accept().await {
            Ok(stream) if stream.peer_creds().is_ok_and(|peer| peer.euid() == Some(own_uid())) => {
                host.connections.spawn(connection::serve(host.clone(), stream));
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
    // A command that looks whether the lock is taken holds it for a moment itself.
    let attempts = std::iter::repeat_with(|| file.try_lock().inspect_err(|_| std::thread::sleep(LOCK_PAUSE)));
    match attempts.take(LOCK_ATTEMPTS).find(Result::is_ok).unwrap_or_else(|| file.try_lock()) {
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
