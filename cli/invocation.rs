//! How this process was started, and the signals that interrupt it.

use std::path::PathBuf;
use std::time::Duration;

use echolot_platform::signals::{self, StopSignals};
use echolot_proto::{Caller, Error, Home, Result};
use tokio_util::sync::CancellationToken;

/// How long a command gets to end its calls and children after a signal.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(8);
/// Shells report this code for a process that SIGINT has ended.
const INTERRUPTED_EXIT_CODE: i32 = 130;

/// What every command knows about how it was started.
#[derive(Clone)]
pub struct Invocation {
    pub caller: Caller,
    /// The path of this binary.
    pub program: PathBuf,
    /// Whether `--json` was given.
    pub json: bool,
    /// Whether `--headless` was given.
    pub headless: bool,
    /// Ctrl-C or SIGTERM cancels this token.
    pub interrupted: CancellationToken,
    /// What `collect` waits for, while it runs an earlier command line again to print the result.
    pub collects: Option<CollectedCall>,
}

/// A call that goes on in the daemon, and that is not made again.
#[derive(Clone)]
pub struct CollectedCall {
    pub id: String,
    pub method: String,
}

impl Invocation {
    pub fn new(json: bool, headless: bool) -> Result<Self> {
        let program = std::env::current_exe().map_err(|cause| Error::io("find this program", cause))?;
        Ok(Self {
            caller: Caller::of_this_process(),
            program,
            json,
            headless,
            interrupted: CancellationToken::new(),
            collects: None,
        })
    }

    /// Whether the command runs in an agent's shell.
    pub fn is_marked(&self) -> bool {
        self.caller.agent_mark().is_some()
    }

    /// Whether the command reads the files and the standard input that it sends. One that is collected has sent them.
    pub fn reads_input(&self) -> bool {
        self.collects.is_none()
    }

    pub fn home(&self) -> Result<Home> {
        Home::of(&self.caller)
    }

    /// Fails under `--headless`, for a command that has no meaning without the daemon.
    pub fn refuse_headless(&self) -> Result<()> {
        if self.headless {
            return Err(Error::usage("This command is about the daemon, so it cannot run headless.")
                .hint("Leave --headless out."));
        }
        Ok(())
    }

    /// The path by which this binary was started, for files that name it and that outlive an upgrade.
    ///
    /// Package managers link to a path with the version in it. The link outlives an upgrade, and that path does not.
    pub fn stable_program_path(&self) -> PathBuf {
        let typed = PathBuf::from(std::env::args_os().next().unwrap_or_default());
        let search_path = std::env::split_paths(self.caller.variable("PATH").unwrap_or_default());
        let mut candidates: Vec<_> = search_path.map(|folder| self.caller.resolve(folder.join(&typed))).collect();
        candidates.push(self.caller.resolve(&typed));

        let real_program = self.program.canonicalize().ok();
        for candidate in candidates {
            let is_this_program = candidate.canonicalize().ok() == real_program;
            if is_this_program && !candidate.iter().any(|part| part == "..") {
                return candidate;
            }
        }
        self.program.clone()
    }

    /// From here on, a first signal cancels `interrupted`, and a second one ends the process.
    ///
    /// Signals have a thread of their own, since the command's may be stuck at a pipe that nobody reads.
    pub fn catch_signals(&self) -> Result<()> {
        // A signal that was caught and then lost would do nothing. This way, the first one ends the process.
        if !signals::can_be_watched() {
            return Ok(());
        }
        let failed = |cause| Error::io("watch for signals", cause);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let handling = {
            let _inside_runtime = runtime.enter();
            let signals = StopSignals::watch().map_err(failed)?;
            handle_signals(signals, self.interrupted.clone())
        };
        std::thread::Builder::new().spawn(move || runtime.block_on(handling)).map_err(failed)?;
        Ok(())
    }
}

async fn handle_signals(mut signals: StopSignals, interrupted: CancellationToken) {
    loop {
        tokio::select! {
            () = signals.next() => {}
            () = tokio::time::sleep(SHUTDOWN_TIMEOUT), if interrupted.is_cancelled() => {}
        }
        if interrupted.is_cancelled() {
            std::process::exit(INTERRUPTED_EXIT_CODE);
        }
        interrupted.cancel();
    }
}
