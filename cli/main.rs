//! `echolot`: parses the command line, connects to a host, and prints what comes back.

mod browser;
mod client;
mod commands;
mod demo;
mod example;
mod invocation;
mod output;
mod progress;
mod prompt;
mod render;
mod reports;
mod shim;
mod spinner;
mod usage;

use std::process::ExitCode;

use clap::Parser;
use echolot_proto::{Error, Result};

use commands::{Cli, Command};
use invocation::Invocation;

fn main() -> ExitCode {
    if let Some(status) = echolot_host::run_as_worker() {
        return status;
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage::report(&error),
    };
    let json = cli.json;
    run(cli).unwrap_or_else(|error| output::fail(&error, json))
}

fn run(cli: Cli) -> Result<ExitCode> {
    // A command only passes messages, and each step from one thread to another costs more than that.
    let runtime = match cli.command {
        Command::Daemon(_) | Command::Demo(_) => echolot_host::runtime(true),
        _ => tokio::runtime::Builder::new_current_thread().enable_all().build(),
    };
    let runtime = runtime.map_err(Error::internal)?;
    let invocation = Invocation::new(cli.json, cli.headless)?;
    let outcome = runtime.block_on(cli.command.run(&invocation));
    // A read of standard input cannot be cancelled, and must not keep the process alive.
    runtime.shutdown_background();
    outcome
}
