//! `mcp serve`: turns the options into what the shim needs.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use echolot_proto::policy::{Policy, Toolset};
use echolot_proto::serve::ServeOptions;
use echolot_proto::{Error, Result};

use crate::commands::arguments::WorkspaceArgument;
use crate::invocation::Invocation;
use crate::shim;

#[derive(clap::Args)]
pub struct McpServeOptions {
    #[command(flatten)]
    workspace: WorkspaceArgument,
    #[command(flatten)]
    access: AccessOptions,
    /// Serve Streamable HTTP instead. 0, or no port, picks a free one
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "0", value_parser = parse_port)]
    http: Option<u16>,
    /// The address for --http [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS", requires = "http", value_parser = parse_host)]
    host: Option<IpAddr>,
    /// The port for --http
    #[arg(long, requires = "http")]
    port: Option<u16>,
    /// Allow a --host beyond loopback. Traffic is not encrypted, so use it on a trusted network only
    #[arg(long, requires = "http")]
    allow_remote: bool,
    /// Print every message to standard error
    #[arg(short, long)]
    verbose: bool,
    /// Let the workspace's [agents.rules] loosen the policy too
    #[arg(long)]
    trust_workspace_policy: bool,
}

// What the agent gets. `setup` takes the same options, and passes them on.
#[derive(clap::Args)]
pub struct AccessOptions {
    /// The environment for calls that name none
    #[arg(long, alias = "environment")]
    pub env: Option<String>,
    /// readonly sends nothing; standard asks before anything but a read; permissive asks only about deletes, new hosts
    /// and protected environments [default: standard]
    #[arg(long, value_parser = policy_parser())]
    pub policy: Option<Policy>,
    /// Groups of tools to offer beside `requests`, with commas between them [default: requests,flows]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = toolset_parser())]
    pub toolsets: Vec<String>,
    /// meta lists only the eight meta tools, which reach all the others, and plugins only other servers' tools [default: all]
    #[arg(long, value_name = "WHICH", value_parser = ["all", "meta", "plugins"])]
    pub tools: Option<String>,
}

pub async fn run(options: McpServeOptions, invocation: &Invocation) -> Result<ExitCode> {
    let address = listen_address(&options)?;
    let AccessOptions { env, policy, toolsets, tools } = options.access;
    let policy = policy.unwrap_or(Policy::Standard);
    let toolsets = Toolset::ALL.iter().copied().filter(|toolset| is_offered(*toolset, &toolsets)).collect();
    let serve_options = ServeOptions {
        only_meta: tools.as_deref() == Some("meta"),
        only_plugins: tools.as_deref() == Some("plugins"),
        trust_workspace_policy: options.trust_workspace_policy,
        verbose: options.verbose,
        ..ServeOptions::new(options.workspace.location(), env, policy, toolsets)
    };
    shim::run(serve_options, address, invocation).await?;
    Ok(ExitCode::SUCCESS)
}

/// Whether the agent gets a toolset, given the names in `--toolsets`.
fn is_offered(toolset: Toolset, requested: &[String]) -> bool {
    match toolset {
        Toolset::Requests => true,
        Toolset::Flows if requested.is_empty() => true,
        _ => requested.iter().any(|name| name == "all" || name == toolset.name()),
    }
}

/// The address for `--http`, or `None` to serve on standard input and output.
fn listen_address(options: &McpServeOptions) -> Result<Option<SocketAddr>> {
    let Some(http_port) = options.http else { return Ok(None) };
    let host = options.host.unwrap_or(Ipv4Addr::LOCALHOST.into());
    if !host.is_loopback() && !options.allow_remote {
        return Err(Error::usage(format!("{host} is not a loopback address, so other machines could connect."))
            .hint("If that is what you want, add --allow-remote."));
    }
    // Either option may name the port, and 0 leaves it to the other.
    let port = match options.port {
        None | Some(0) => http_port,
        Some(port) if http_port == 0 || http_port == port => port,
        Some(_) => return Err(Error::usage("--http and --port name different ports.").hint("Leave one out.")),
    };
    Ok(Some(SocketAddr::new(host, port)))
}

fn policy_parser() -> impl TypedValueParser<Value = Policy> {
    PossibleValuesParser::new(Policy::NAMES).try_map(|name| Policy::from_name(&name).ok_or("unknown"))
}

fn toolset_parser() -> PossibleValuesParser {
    PossibleValuesParser::new(Toolset::NAMES.iter().chain(&["all"]))
}

fn parse_port(text: &str) -> Result<u16, &'static str> {
    text.parse()
        .map_err(|_| "give a port up to 65535 or none; a workspace goes first, as in `mcp serve WORKSPACE --http`")
}

fn parse_host(text: &str) -> Result<IpAddr, &'static str> {
    let address = if text == "localhost" { "127.0.0.1" } else { text.trim_matches(['[', ']']) };
    address.parse().map_err(|_| "give one of this machine's IP addresses, or 0.0.0.0 for all of them")
}
