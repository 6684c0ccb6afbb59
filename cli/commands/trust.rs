use std::process::ExitCode;

use echolot_proto::inspect::servers::{ListServers, TrustServer};
use echolot_proto::text::{count, visible, visible_line};
use echolot_proto::workspace::{ListScripts, TrustScript};
use echolot_proto::{Code, Error, Result};

use super::WorkspaceArgument;
use crate::client::Client;
use crate::invocation::Invocation;
use crate::output::{STRONG, paint};
use crate::prompt::Keyboard;
use crate::{output, render};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    workspace: WorkspaceArgument,
}

/// Something that waits for a review.
struct Due {
    name: String,
    shown: String,
    digest: String,
    is_script: bool,
}

/// Fails while anything is left unreviewed.
pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let (workspace, mut client) = (options.workspace.location(), Client::control(invocation).await?);
    let mut due = Vec::new();
    for server in client.call(ListServers { workspace: workspace.clone() }).await? {
        let Some(review) = &server.review else { continue };
        let shown = render::servers::review(&server, review);
        due.push(Due { name: server.slug.clone(), shown, digest: review.digest.clone(), is_script: false });
    }
    for script in client.call(ListScripts { workspace: workspace.clone() }).await? {
        let lines: String = script.source.lines().map(|line| format!("\n  {}", visible(line))).collect();
        let shown = format!("\n{}{lines}", paint(STRONG, visible_line(&script.file)));
        due.push(Due { name: script.file, shown, digest: script.digest, is_script: true });
    }
    if !due.is_empty() && !invocation.caller.terminal {
        let names: Vec<_> = due.iter().map(|it| it.name.as_str()).collect();
        let message = format!("A review needs a terminal. Waiting for one: {}.", names.join(", "));
        return Err(Error::new(Code::Unreviewed, message)
            .hint("Run `echolot trust` in a terminal. In CI, pass --trust to the command that uses a server. Scripts need no review there."));
    }
    let mut trusted = Vec::new();
    for item in &due {
        let mut keyboard = Keyboard::open();
        output::note(&item.shown);
        match invocation.interrupted.run_until_cancelled(keyboard.confirm("Trust it?")).await {
            Some(true) => trusted.push(item),
            Some(false) => continue,
            None => break,
        }
        let (workspace, name, digest) = (workspace.clone(), item.name.clone(), item.digest.clone());
        match item.is_script {
            true => client.call(TrustScript { workspace, file: name, digest }).await?,
            false => client.call(TrustServer { workspace, server: name, digest }).await?,
        }
    }
    let left = due.len() - trusted.len();
    if invocation.json {
        let names: Vec<_> = trusted.iter().map(|it| &it.name).collect();
        output::print_json(&serde_json::json!({"trusted": names, "unreviewed": left}))?;
    } else {
        output::print(conclusion(&trusted, left))?;
    }
    Ok(output::status(left == 0))
}

fn conclusion(trusted: &[&Due], left: usize) -> String {
    let scripts = trusted.iter().filter(|it| it.is_script).count();
    let what = match (trusted.len() - scripts, scripts) {
        (0, 0) if left == 0 => return "Nothing waits for a review.".to_owned(),
        (0, 0) => "nothing".to_owned(),
        (servers, 0) => count(servers, "server"),
        (0, scripts) => count(scripts, "script"),
        (servers, scripts) => format!("{} and {}", count(servers, "server"), count(scripts, "script")),
    };
    if left == 0 { format!("Trusted {what}.") } else { format!("Trusted {what}, and left {left} unreviewed.") }
}
