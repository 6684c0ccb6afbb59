//! `mcp list`, `add`, `remove` and `import`.

use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::inspect::servers::{AddServer, ImportServers, ListServers, RemoveServer};
use echolot_proto::{Error, Result};

use super::target::Typed;
use crate::client::Client;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Args)]
pub struct In {
    /// The workspace's folder [default: this folder, or the one *.echolot folder in it]
    #[arg(short, long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Add {
    /// What to call the server
    name: String,
    #[command(flatten)]
    typed: Typed,
    /// Offer the server's tools to this workspace's agents, behind the policy and your approvals
    #[arg(long)]
    agent_tools: bool,
    #[command(flatten)]
    place: In,
}

#[derive(clap::Args)]
pub struct Remove {
    /// The server, by its slug or name
    server: String,
    #[command(flatten)]
    place: In,
}

#[derive(clap::Args)]
pub struct Import {
    /// claude-code, claude-desktop, cursor, vscode, windsurf, codex, or a file [default: every client's files]
    #[arg(value_name = "CLIENT-OR-FILE")]
    source: Option<String>,
    #[command(flatten)]
    place: In,
}

pub async fn list(In { workspace }: In, invocation: &Invocation) -> Result<ExitCode> {
    let servers = Client::control(invocation).await?.call(ListServers { workspace }).await?;
    let are_usable = servers.iter().all(|server| server.error.is_none());
    show(invocation, &servers, render::servers::list(&servers)).map(|_| output::status(are_usable))
}

pub async fn add(Add { name, typed, agent_tools, place }: Add, invocation: &Invocation) -> Result<ExitCode> {
    let launch = typed
        .launch()?
        .ok_or_else(|| Error::usage("Say how to reach the server.").hint("Give --url URL, or a command after --."))?;
    let added = Client::control(invocation)
        .await?
        .call(AddServer { workspace: place.workspace, name, launch, agent_tools })
        .await?;
    show(invocation, &added, render::servers::added(&added))
}

pub async fn remove(Remove { server, place }: Remove, invocation: &Invocation) -> Result<ExitCode> {
    let removed = Client::control(invocation).await?.call(RemoveServer { workspace: place.workspace, server }).await?;
    show(invocation, &removed, render::servers::removed(&removed))
}

pub async fn import(Import { source, place }: Import, invocation: &Invocation) -> Result<ExitCode> {
    let import = Client::control(invocation).await?.call(ImportServers { workspace: place.workspace, source }).await?;
    show(invocation, &import, render::servers::import(&import)).map(|_| output::status(import.ok))
}

fn show(invocation: &Invocation, value: &impl serde::Serialize, text: String) -> Result<ExitCode> {
    if invocation.json { output::print_json(value) } else { output::print(text) }.map(|()| ExitCode::SUCCESS)
}
