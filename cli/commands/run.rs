use std::path::PathBuf;
use std::process::ExitCode;

use clap::value_parser;
use echolot_proto::Result;
use echolot_proto::run::{DryRun, Outcome, Run, RunStep};
use echolot_proto::send::Pair;

use super::{WorkspaceArgument, parse_variable};
use crate::client::Client;
use crate::invocation::Invocation;
use crate::progress::Progress;
use crate::reports::{Reporter, Reports};
use crate::{output, render};

#[derive(clap::Args)]
pub struct Options {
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

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let mut reports = Reports::plan(options.reporters, options.files, options.data.as_deref())?;
    let order = Run {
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
    let console = Console { json: invocation.json, is_displaced: reports.take_standard_output() };
    let mut progress = Progress::new(invocation);
    let show = |step: RunStep| {
        progress.clear();
        console.show(&step, || render::run::step(&step))?;
        progress.advance(step.total, step.outcome == Outcome::Failed);
        reports.add(step);
        Ok(())
    };
    let mut client = Client::for_commands(invocation, options.trust).await?;
    let summary =
        if options.dry_run { client.stream(DryRun(order), show).await } else { client.stream(order, show).await };
    progress.clear();
    let summary = summary.inspect_err(|error| reports.write_unfinished(error))?;
    if !invocation.json {
        summary.warnings.iter().for_each(output::warn);
    }
    console.show(&summary, || render::run::summary(&summary))?;
    reports.write(&summary)?;
    Ok(output::status(summary.ok))
}

struct Console {
    json: bool,
    /// A report has standard output, so this goes to standard error.
    is_displaced: bool,
}

impl Console {
    fn show(&self, value: &impl serde::Serialize, text: impl FnOnce() -> String) -> Result<()> {
        if self.is_displaced {
            output::report(self.json, value, text());
            return Ok(());
        }
        output::result(self.json, value, text).map(drop)
    }
}
