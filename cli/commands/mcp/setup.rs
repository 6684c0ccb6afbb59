use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use echolot_proto::setup::{McpClient, SetUp, Snippet};
use echolot_proto::{Result, VERSION};

use super::serve::Access;
use crate::client::Client;
use crate::invocation::Invocation;
use crate::output::{self, FAINT, paint};

#[derive(clap::Args)]
pub struct Options {
    /// The client to print it for. mcpb is the manifest.json of a Claude Desktop extension
    #[arg(value_parser = PossibleValuesParser::new(McpClient::NAMES).try_map(|name| McpClient::from_name(&name).ok_or("unknown")))]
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
    access: Access,
    /// Let the workspace's [agents.rules] loosen the policy too
    #[arg(long)]
    trust_workspace_policy: bool,
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let Options { client, workspace, name, version, access, trust_workspace_policy } = options;
    let (Access { env: environment, policy, toolsets, tools }, headless) = (access, invocation.headless);
    let (program, toolsets) = (Some(invocation.lasting_program()), (!toolsets.is_empty()).then(|| toolsets.join(",")));
    let order = SetUp {
        client,
        workspace,
        name,
        version: Some(version),
        program,
        environment,
        policy,
        toolsets,
        tools,
        headless,
        trust_workspace_policy,
    };
    let Snippet { name, snippet, mut advice } = Client::control(invocation).await?.call(order).await?;
    if invocation.json {
        output::print_json(&serde_json::json!({"name": name, "snippet": snippet}))?;
    } else {
        output::print_bytes(format!("{snippet}\n").as_bytes())?;
        advice.push(String::from(if headless {
            "With --headless nobody can be asked, so whatever needs approval is refused."
        } else {
            "To be asked for approval, run `echolot daemon start`, and keep `echolot approvals` or `echolot ui` open."
        }));
        advice.iter().for_each(|line| output::note(paint(FAINT, line)));
    }
    Ok(ExitCode::SUCCESS)
}
