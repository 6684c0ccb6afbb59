//! `echolotd`: the daemon, in the foreground.

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use echolot_proto::{Caller, Error, Result};

/// The exit code for a wrong command line, which is `EX_USAGE` of sysexits.h.
const USAGE_EXIT_CODE: u8 = 64;

/// Echolot's daemon, in the foreground. It holds open workspaces and the questions that wait for your approval.
///
/// Its state is in ~/.echolot, or in ECHOLOT_HOME. `echolot daemon start` runs it in the background.
#[derive(Parser)]
#[command(name = "echolotd", version)]
struct Arguments {}

fn main() -> ExitCode {
    if let Some(status) = echolot_host::run_as_worker() {
        return status;
    }
    if let Err(error) = Arguments::try_parse() {
        let _ = error.print();
        return if error.use_stderr() { USAGE_EXIT_CODE.into() } else { ExitCode::SUCCESS };
    }
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error}");
            error.exit_code().into()
        }
    }
}

fn run() -> Result<()> {
    let program = std::env::current_exe().map_err(|cause| Error::io("find this program", cause))?;
    let runtime = echolot_host::daemon_runtime().map_err(Error::internal)?;
    let outcome = runtime.block_on(echolot_host::run_daemon(Caller::of_this_process(), program));
    // The daemon has let go of its lock, so the process must end now, even if a thread is stuck.
    runtime.shutdown_background();
    outcome
}
