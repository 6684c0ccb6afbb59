//! `mcp setup`: prints the entry with which a client starts `echolot mcp serve`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use echolot_proto::setup::{McpClient, ServerOptions, SetUp, Snippet};
use echolot_proto::{Result, VERSION};

use super::serve::AccessOptions;
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::output::{self, FAINT, paint};

#[derive(clap::Args)]
pub struct McpSetupOptions {
    /// The client to print it for. mcpb is the manifest.json of a Claude Desktop extension
    #[arg(value_parser = client_parser(McpClient::ALL.iter().copied()))]
    client: McpClient,
    /// The workspace's folder. Without it, an MCPB extension asks for one when it is installed
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// The server's name in the client [default: echolot-<workspace>]
    #[arg(long)]
    name: Option<String>,
    /// The version in an MCPB manifest
    #[arg(long, default_value = VERSION)]
    version: String,
    #[command(flatten)]
    access: AccessOptions,
    /// Let the workspace's [agents.rules] loosen the policy too
    #[arg(long)]
    trust_workspace_policy: bool,
}

pub async fn run(options: McpSetupOptions, invocation: &Invocation) -> Result<ExitCode> {
    let server = ServerOptions {
        trust_workspace_policy: options.trust_workspace_policy,
        ..server_options(options.workspace, options.name, options.access, invocation)
    };
    let params = SetUp { client: options.client, version: Some(options.version), server };
    let Snippet { name, snippet, advice } = HostClient::control(invocation).await?.call(params).await?;
    if invocation.json {
        output::print_json(&serde_json::json!({"name": name, "snippet": snippet}))?;
        return Ok(ExitCode::SUCCESS);
    }

    output::print_bytes(format!("{snippet}\n").as_bytes())?;
    for line in &advice {
        output::note(paint(FAINT, line));
    }
    let about_approvals = if invocation.headless {
        "With --headless nobody can be asked, so whatever needs approval is refused."
    } else {
        "To be asked for approval, run `echolot daemon start`, and keep `echolot approvals` or `echolot ui` open."
    };
    output::note(paint(FAINT, about_approvals));
    Ok(ExitCode::SUCCESS)
}

/// The server that a client is to start: this binary, with the options that the person has given.
pub fn server_options(
    workspace: Option<PathBuf>,
    name: Option<String>,
    access: AccessOptions,
    invocation: &Invocation,
) -> ServerOptions {
    ServerOptions {
        workspace,
        name,
        program: Some(invocation.stable_program_path()),
        environment: access.env,
        policy: access.policy,
        toolsets: if access.toolsets.is_empty() { None } else { Some(access.toolsets.join(",")) },
        tools: access.tools,
        headless: invocation.headless,
        trust_workspace_policy: false,
    }
}

/// Parses the name of one of these clients.
pub fn client_parser(clients: impl Iterator<Item = McpClient>) -> impl TypedValueParser<Value = McpClient> {
    const GEMINI_ALIAS: &str = "gemini-cli";
    let names = clients.map(|client| match client {
        McpClient::Gemini => PossibleValue::new(client.name()).alias(GEMINI_ALIAS),
        _ => PossibleValue::new(client.name()),
    });
    PossibleValuesParser::new(names).try_map(|name| match name.as_str() {
        GEMINI_ALIAS => Ok(McpClient::Gemini),
        name => McpClient::from_name(name).ok_or("unknown"),
    })
}
