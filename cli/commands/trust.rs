use std::process::ExitCode;

use echolot_proto::inspect::servers::{ListServers, TrustServer};
use echolot_proto::{Code, Error, Result};

use super::WorkspaceArgument;
use crate::client::Client;
use crate::invocation::Invocation;
use crate::prompt::Keyboard;
use crate::{output, render};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    workspace: WorkspaceArgument,
}

/// Fails while anything is left unreviewed.
pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let (workspace, mut client) = (options.workspace.location(), Client::control(invocation).await?);
    let servers = client.call(ListServers { workspace: workspace.clone() }).await?;
    let due: Vec<_> = servers.iter().filter_map(|server| Some((server, server.review.as_ref()?))).collect();
    if !due.is_empty() && !invocation.caller.terminal {
        let slugs: Vec<_> = due.iter().map(|(server, _)| server.slug.as_str()).collect();
        return Err(Error::new(
            Code::Unreviewed,
            format!("A review needs a terminal. Waiting for one: {}.", slugs.join(", ")),
        )
        .hint("Run `echolot trust` in a terminal. In CI, pass --trust to the command that uses the server."));
    }
    let mut trusted = Vec::new();
    for (server, review) in &due {
        let mut keyboard = Keyboard::open();
        output::note(render::servers::review(server, review));
        match invocation.interrupted.run_until_cancelled(keyboard.confirm("Trust it?")).await {
            Some(true) => trusted.push(server.slug.clone()),
            Some(false) => continue,
            None => break,
        }
        client
            .call(TrustServer {
                workspace: workspace.clone(),
                server: server.slug.clone(),
                digest: review.digest.clone(),
            })
            .await?;
    }
    let left = due.len() - trusted.len();
    if invocation.json {
        output::print_json(&serde_json::json!({"trusted": trusted, "unreviewed": left}))?;
    } else {
        output::print(render::servers::reviewed(trusted.len(), left))?;
    }
    Ok(output::status(left == 0))
}
