use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::run::Run;
use echolot_proto::send::Pair;

use super::{WorkspaceArgument, parse_variable};
use crate::client::Client;
use crate::invocation::Invocation;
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
    /// Stop at the first failure
    #[arg(long)]
    bail: bool,
    /// How to report
    #[arg(long, value_enum, default_value_t)]
    reporter: Reporter,
    /// Write captured values into the workspace, unless they are secret
    #[arg(long)]
    save_captures: bool,
    /// Run MCP servers that nobody has reviewed, for this command only
    #[arg(long)]
    trust: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Reporter {
    #[default]
    Console,
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let Options { workspace, paths, env, variables, bail, reporter: Reporter::Console, save_captures, trust } = options;
    let order = Run { workspace: workspace.location(), paths, environment: env, variables, bail, save_captures, trust };
    let show = |step| if invocation.json { output::print_json(&step) } else { output::print(render::run::step(&step)) };
    let summary = Client::for_commands(invocation, trust).await?.stream(order, show).await?;
    if invocation.json {
        output::print_json(&summary)?;
    } else {
        summary.warnings.iter().for_each(output::warn);
        output::print(render::run::summary(&summary))?;
    }
    Ok(output::status(summary.ok))
}
