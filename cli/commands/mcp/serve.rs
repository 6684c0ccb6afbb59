use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use echolot_proto::policy::{Policy, Toolset};
use echolot_proto::serve::ServeOptions;
use echolot_proto::{Error, Result};

use crate::commands::WorkspaceArgument;
use crate::invocation::Invocation;
use crate::shim;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    workspace: WorkspaceArgument,
    #[command(flatten)]
    access: Access,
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
    /// meta lists only the eight meta tools, which reach all the others [default: all]
    #[arg(long, value_name = "WHICH", value_parser = ["all", "meta"])]
    pub tools: Option<String>,
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let Access { env, policy, toolsets: named, tools } = options.access;
    let is_offered = |toolset: &Toolset| match toolset {
        Toolset::Requests => true,
        Toolset::Flows if named.is_empty() => true,
        _ => named.iter().any(|name| name == "all" || name == toolset.name()),
    };
    let address = options
        .http
        .map(|port| address(options.host, [port, options.port.unwrap_or(0)], options.allow_remote))
        .transpose()?;
    let toolsets = Toolset::ALL.iter().copied().filter(is_offered).collect();
    let serve = ServeOptions {
        only_meta: tools.as_deref() == Some("meta"),
        trust_workspace_policy: options.trust_workspace_policy,
        verbose: options.verbose,
        ..ServeOptions::new(options.workspace.location(), env, policy.unwrap_or(Policy::Standard), toolsets)
    };
    shim::run(serve, address, invocation).await.map(|()| ExitCode::SUCCESS)
}

fn address(host: Option<IpAddr>, [of_http, of_port]: [u16; 2], allow_remote: bool) -> Result<SocketAddr> {
    let host = host.unwrap_or(Ipv4Addr::LOCALHOST.into());
    if !host.is_loopback() && !allow_remote {
        return Err(Error::usage(format!("{host} is not a loopback address, so other machines could connect."))
            .hint("If that is what you want, add --allow-remote."));
    }
    if of_http != 0 && of_port != 0 && of_http != of_port {
        return Err(Error::usage("--http and --port name different ports.").hint("Leave one out."));
    }
    Ok(SocketAddr::new(host, of_http.max(of_port)))
}

fn parse_port(text: &str) -> Result<u16, &'static str> {
    text.parse()
        .map_err(|_| "give a port up to 65535 or none; a workspace goes first, as in `mcp serve WORKSPACE --http`")
}

fn parse_host(text: &str) -> Result<IpAddr, &'static str> {
    let address = if text == "localhost" { "127.0.0.1" } else { text.trim_matches(['[', ']']) };
    address.parse().map_err(|_| "give one of this machine's IP addresses, or 0.0.0.0 for all of them")
}
