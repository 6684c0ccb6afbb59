use std::path::{Path, PathBuf};
use std::process::ExitCode;

use echolot_proto::workspace::Describe;
use echolot_proto::{Result, VERSION};

use super::serve::Access;
use crate::client::Client;
use crate::invocation::Invocation;
use crate::output;
use crate::render::setup::{Launch, McpClient};

/// Cursor wants a server's name and a tool's together under 60 characters.
const MAX_DEFAULT_NAME: usize = 32;

#[derive(clap::Args)]
pub struct Options {
    /// The client to print it for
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
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let Access { env, policy, toolsets } = options.access;
    let workspace = match (options.client, &options.workspace) {
        (McpClient::Mcpb, None) => None,
        _ => {
            let describe = Describe { workspace: options.workspace, environment: env.clone() };
            Some(Client::control(invocation).await?.call(describe).await?)
        }
    };
    let default_name = workspace.as_ref().map_or("echolot".into(), |workspace| format!("echolot-{}", workspace.slug));
    let toolsets = (!toolsets.is_empty()).then(|| toolsets.join(","));
    let passed_on = [("--env", env), ("--policy", policy.map(|it| it.to_string())), ("--toolsets", toolsets)];
    let launch = Launch {
        name: options
            .name
            .unwrap_or_else(|| default_name[..default_name.len().min(MAX_DEFAULT_NAME)].trim_end_matches('-').into()),
        version: options.version,
        program: program_as_typed(invocation).to_string_lossy().into_owned(),
        workspace,
        options: passed_on
            .into_iter()
            .filter_map(|(option, value)| Some([option.to_owned(), value?]))
            .flatten()
            .collect(),
        home: invocation
            .caller
            .variable("ECHOLOT_HOME")
            .map(|home| invocation.caller.resolve(home).to_string_lossy().into()),
    };
    let snippet = launch.snippet(options.client)?;
    if invocation.json {
        output::print_json(&serde_json::json!({"name": launch.name, "snippet": snippet}))?;
    } else {
        output::print_bytes(format!("{snippet}\n").as_bytes())?;
        output::note(launch.advice(options.client));
    }
    Ok(ExitCode::SUCCESS)
}

/// Package managers link to a path with the version in it. The link outlives an upgrade, and that path does not.
fn program_as_typed(invocation: &Invocation) -> PathBuf {
    let (caller, typed) = (&invocation.caller, PathBuf::from(std::env::args_os().next().unwrap_or_default()));
    let folders = std::env::split_paths(caller.variable("PATH").unwrap_or_default());
    let mut candidates = folders.map(|folder| caller.resolve(folder.join(&typed))).chain([caller.resolve(&typed)]);
    let is_this = |path: &Path| path.canonicalize().ok() == invocation.program.canonicalize().ok();
    candidates.find(|path| is_this(path) && !path.iter().any(|part| part == "..")).unwrap_or(invocation.program.clone())
}
