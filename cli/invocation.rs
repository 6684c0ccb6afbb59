use std::path::PathBuf;
use std::time::Duration;

use echolot_proto::{Caller, Error, Home, Result};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// How long a command gets to end its calls and children after a signal.
const GRACE: Duration = Duration::from_secs(8);

/// What every command knows about how it was started.
#[derive(Clone)]
pub struct Invocation {
    pub caller: Caller,
    pub program: PathBuf,
    pub json: bool,
    pub headless: bool,
    /// Set by Ctrl-C or SIGTERM.
    pub interrupted: CancellationToken,
}

impl Invocation {
    pub fn new(json: bool, headless: bool) -> Result<Self> {
        let program = std::env::current_exe().map_err(|cause| Error::io("find this program", cause))?;
        Ok(Self { caller: Caller::of_this_process(), program, json, headless, interrupted: CancellationToken::new() })
    }

    pub fn home(&self) -> Result<Home> {
        Home::of(&self.caller)
    }

    /// For what has no meaning without the daemon.
    pub fn refuse_headless(&self) -> Result<()> {
        if self.headless {
            return Err(Error::usage("This command is about the daemon, so it cannot run headless.")
                .hint("Leave --headless out."));
        }
        Ok(())
    }

    /// Package managers link to a path with the version in it. The link outlives an upgrade, and that path does not.
    pub fn lasting_program(&self) -> PathBuf {
        let (caller, typed) = (&self.caller, PathBuf::from(std::env::args_os().next().unwrap_or_default()));
        let folders = std::env::split_paths(caller.variable("PATH").unwrap_or_default());
        let mut candidates = folders.map(|folder| caller.resolve(folder.join(&typed))).chain([caller.resolve(&typed)]);
        let is_this = |path: &PathBuf| path.canonicalize().ok() == self.program.canonicalize().ok();
        candidates.find(|path| is_this(path) && !path.iter().any(|part| part == "..")).unwrap_or(self.program.clone())
    }

    /// From here on, a first signal sets `interrupted`, and a second one ends the process.
    ///
    /// They have a thread of their own, since the command's may be stuck at a pipe that nobody reads.
    pub fn catch_signals(&self) -> Result<()> {
        let failed = |cause| Error::io("watch for signals", cause);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let watch = |kind| {
            let _inside = runtime.enter();
            signal(kind).map_err(failed)
        };
        let (mut interrupt, mut terminate) = (watch(SignalKind::interrupt())?, watch(SignalKind::terminate())?);
        let interrupted = self.interrupted.clone();
        let watching = async move {
            loop {
                tokio::select! {
                    _ = interrupt.recv() => {}
                    _ = terminate.recv() => {}
                    () = tokio::time::sleep(GRACE), if interrupted.is_cancelled() => {}
                }
                if interrupted.is_cancelled() {
                    std::process::exit(130);
                }
                interrupted.cancel();
            }
        };
        std::thread::Builder::new().spawn(move || runtime.block_on(watching)).map(drop).map_err(failed)
    }
}
