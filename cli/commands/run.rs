//! `run`: sends saved requests in order, and reports their checks.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::value_parser;
use echolot_proto::Result;
use echolot_proto::run::{DryRun, Run, RunStep};
use echolot_proto::send::Pair;

use super::arguments::{WorkspaceArgument, parse_variable};
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::progress::RunProgressBar;
use crate::reports::{Reporter, RunReports};
use crate::{output, render};

#[derive(clap::Args)]
pub struct RunCommandOptions {
    #[command(flatten)]
    workspace: WorkspaceArgument,
    /// Run only this folder or request. Repeat it for several
    #[arg(long = "folder", value_name = "PATH")]
    paths: Vec<String>,
    /// The environment, by its slug or name
    #[arg(long, alias = "environment")]
    env: Option<String>,
    /// A variable's value for this run
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = parse_variable)]
    variables: Vec<Pair>,
    /// Also send the imported operations that change data, with examples for missing values, as to a mock
    #[arg(long)]
    examples: bool,
    /// Show what would be sent, and send nothing
    #[arg(long, conflicts_with_all = ["reporters", "files", "save_captures"])]
    dry_run: bool,
    /// Stop at the first failure
    #[arg(long)]
    bail: bool,
    /// A CSV or JSON file. Each row gives the variables of one iteration
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// How often to run the requests [default: once, or once for each row]
    #[arg(short = 'n', long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    iterations: Option<u32>,
    /// How many iterations run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=100))]
    concurrency: u32,
    /// Further tries for a failed request that only reads, or that never reached its server
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u32).range(..=20))]
    retries: u32,
    /// How to report. Repeat it for several [default: console]
    #[arg(long = "reporter", value_enum, value_delimiter = ',', value_name = "REPORTER")]
    reporters: Vec<Reporter>,
    /// The file for each junit or json report, in their order [default: standard output]
    #[arg(long = "out", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write captured values into the workspace, unless they are secret
    #[arg(long)]
    save_captures: bool,
    /// Run MCP servers that nobody has reviewed, for this command only
    #[arg(long)]
    trust: bool,
}

pub async fn run(options: RunCommandOptions, invocation: &Invocation) -> Result<ExitCode> {
    let mut reports = RunReports::plan(options.reporters, options.files, options.data.as_deref())?;
    let params = Run {
        workspace: options.workspace.location(),
        paths: options.paths,
        environment: options.env,
        variables: options.variables,
        bail: options.bail,
        save_captures: options.save_captures,
        trust: options.trust,
        data: options.data,
        iterations: options.iterations,
        concurrency: options.concurrency,
        retries: options.retries,
        examples: options.examples,
    };
    let console = ConsoleReporter { json: invocation.json, uses_standard_error: reports.uses_standard_output() };
    let mut progress = RunProgressBar::new(invocation);
    let on_step = |step: RunStep| {
        progress.advance(&step);
        progress.print_above(|| console.print(&step, || render::run::step(&step)))?;
        reports.add(step);
        Ok(())
    };

    let mut client = HostClient::for_local_servers(invocation, options.trust).await?;
    let outcome = if options.dry_run {
        client.stream(DryRun(params), on_step).await
    } else {
        client.stream(params, on_step).await
    };
    progress.clear();
    if let Err(error) = &outcome {
        reports.write_unfinished(error);
    }
    let summary = outcome?;

    if !invocation.json {
        output::warn_all(&summary.warnings);
    }
    console.print(&summary, || render::run::summary(&summary))?;
    reports.write(&summary)?;
    Ok(output::exit_code(summary.ok))
}

/// Prints each step as it ends, and the summary.
struct ConsoleReporter {
    json: bool,
    /// Whether the lines go to standard error, because another report has standard output.
    uses_standard_error: bool,
}

impl ConsoleReporter {
    fn print(&self, value: &impl serde::Serialize, text: impl FnOnce() -> String) -> Result<()> {
        if self.uses_standard_error {
            output::report(self.json, value, text());
        } else {
            output::result(self.json, value, text)?;
        }
        Ok(())
    }
}
