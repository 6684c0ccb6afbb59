use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use echolot_proto::Result;
use echolot_proto::policy::{Policy, Toolset};
use echolot_proto::serve::{ServeOptions, Snapshot};

use crate::commands::WorkspaceArgument;
use crate::invocation::Invocation;
use crate::shim;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    workspace: WorkspaceArgument,
    #[command(flatten)]
    access: Access,
    /// Serve Streamable HTTP on 127.0.0.1 instead. 0, or no port, picks a free one
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "0")]
    http: Option<u16>,
    /// Print every message to standard error
    #[arg(short, long)]
    verbose: bool,
    /// Let the workspace's [agents.rules] loosen the policy too
    #[arg(long)]
    trust_workspace_policy: bool,
}

/// What the agent gets. `setup` takes the same options, and passes them on.
#[derive(clap::Args)]
pub struct Access {
    /// The environment for calls that name none
    #[arg(long, alias = "environment")]
    pub env: Option<String>,
    /// readonly sends nothing; standard asks before anything but a read; permissive asks only about deletes, new hosts
    /// and protected environments [default: standard]
    #[arg(long, value_parser = PossibleValuesParser::new(Policy::NAMES).try_map(|name| Policy::from_name(&name).ok_or("unknown")))]
    pub policy: Option<Policy>,
    /// Groups of tools to offer beside `requests`, with commas between them [default: requests,flows]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = PossibleValuesParser::new(Toolset::NAMES.iter().chain(&["all"])))]
    pub toolsets: Vec<String>,
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let Access { env, policy, toolsets: named } = options.access;
    let is_offered = |toolset: &Toolset| match toolset {
        Toolset::Requests => true,
        Toolset::Flows if named.is_empty() => true,
        _ => named.iter().any(|name| name == "all" || name == toolset.name()),
    };
    let serve = ServeOptions {
        workspace: options.workspace.location(),
        environment: env,
        policy: policy.unwrap_or(Policy::Standard),
        toolsets: Toolset::ALL.iter().copied().filter(is_offered).collect(),
        trust_workspace_policy: options.trust_workspace_policy,
        verbose: options.verbose,
        listener: None,
        snapshot: Snapshot::new(),
        lost_calls: 0,
    };
    shim::run(serve, options.http, invocation).await.map(|()| ExitCode::SUCCESS)
}
