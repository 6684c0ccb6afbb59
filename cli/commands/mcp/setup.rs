//! `mcp setup`: prints the entry with which a client starts `echolot mcp serve`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use echolot_proto::setup::{McpClient, SetUp, Snippet};
use echolot_proto::{Result, VERSION};

use super::serve::AccessOptions;
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::output::{self, FAINT, paint};

#[derive(clap::Args)]
pub struct McpSetupOptions {
    /// The client to print it for. mcpb is the manifest.json of a Claude Desktop extension
    #[arg(value_parser = client_parser())]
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
    let access = options.access;
    let toolsets = if access.toolsets.is_empty() { None } else { Some(access.toolsets.join(",")) };
    let params = SetUp {
        client: options.client,
        workspace: options.workspace,
        name: options.name,
        version: Some(options.version),
        program: Some(invocation.stable_program_path()),
        environment: access.env,
        policy: access.policy,
        toolsets,
        tools: access.tools,
        headless: invocation.headless,
        trust_workspace_policy: options.trust_workspace_policy,
    };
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

fn client_parser() -> impl TypedValueParser<Value = McpClient> {
    PossibleValuesParser::new(McpClient::NAMES).try_map(|name| McpClient::from_name(&name).ok_or("unknown"))
}
