use std::process::ExitCode;

use echolot_proto::inspect::servers::{AcceptChangedTool, ChangedTool, ListChangedTools, ListServers, TrustServer};
use echolot_proto::text::{count, visible};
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
    subject: Subject,
}

/// With the digest of what was shown.
enum Subject {
    Server(String),
    Script(String),
    Tool(ChangedTool),
}

/// Fails while anything is left unreviewed.
pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let (workspace, mut client) = (options.workspace.location(), Client::control(invocation).await?);
    let mut due = Vec::new();
    for server in client.call(ListServers { workspace: workspace.clone() }).await? {
        let Some(review) = &server.review else { continue };
        let shown = render::servers::review(&server, review);
        due.push(Due { name: server.slug.clone(), shown, subject: Subject::Server(review.digest.clone()) });
    }
    for script in client.call(ListScripts { workspace: workspace.clone() }).await? {
        due.push(Due {
            shown: titled(&script.file, &script.source),
            name: script.file,
            subject: Subject::Script(script.digest),
        });
    }
    for changed in client.call(ListChangedTools { workspace: workspace.clone() }).await? {
        let name = format!("{}.{}", changed.server, changed.tool);
        let shown = titled(&format!("The plugin's tool {name} has changed"), &changed.difference);
        due.push(Due { name, shown, subject: Subject::Tool(changed) });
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
        let (workspace, name) = (workspace.clone(), item.name.clone());
        match &item.subject {
            Subject::Script(digest) => {
                client.call(TrustScript { workspace, file: name, digest: digest.clone() }).await?
            }
            Subject::Server(digest) => {
                client.call(TrustServer { workspace, server: name, digest: digest.clone() }).await?
            }
            Subject::Tool(changed) => client.call(AcceptChangedTool { workspace, changed: changed.clone() }).await?,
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

fn titled(title: &str, text: &str) -> String {
    let lines: String = text.lines().map(|line| format!("\n  {}", visible(line))).collect();
    format!("\n{}{lines}", paint(STRONG, title))
}

fn conclusion(trusted: &[&Due], left: usize) -> String {
    let noun = |due: &Due| match due.subject {
        Subject::Server(_) => "server",
        Subject::Script(_) => "script",
        Subject::Tool(_) => "changed tool",
    };
    let counts: Vec<_> =
        trusted.chunk_by(|a, b| noun(a) == noun(b)).map(|same| count(same.len(), noun(same[0]))).collect();
    let what = match (counts.is_empty(), left) {
        (true, 0) => return "Nothing waits for a review.".to_owned(),
        (true, _) => "nothing".to_owned(),
        _ => counts.join(" and "),
    };
    if left == 0 { format!("Trusted {what}.") } else { format!("Trusted {what}, and left {left} unreviewed.") }
}
