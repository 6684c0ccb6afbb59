//! `trust`: shows the person each server, script and changed tool that waits for a review.

use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::inspect::servers::{AcceptChangedTool, ChangedTool, ListChangedTools, ListServers, TrustServer};
use echolot_proto::text::{count, visible};
use echolot_proto::workspace::{ListScripts, TrustScript};
use echolot_proto::{Code, Error, Result};

use super::arguments::WorkspaceArgument;
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::output::{STRONG, paint};
use crate::prompt::Keyboard;
use crate::{output, render};

#[derive(clap::Args)]
pub struct TrustOptions {
    #[command(flatten)]
    workspace: WorkspaceArgument,
}

/// A server, a script or a changed tool that waits for a review.
struct UnreviewedItem {
    name: String,
    /// All that the person is to read before deciding. It is safe to show.
    presentation: String,
    subject: ReviewSubject,
}

/// What is reviewed. Each case identifies the content that was shown, so that no later content is trusted with it.
enum ReviewSubject {
    Server { digest: String },
    Script { digest: String },
    Tool(ChangedTool),
}

impl ReviewSubject {
    fn noun(&self) -> &'static str {
        match self {
            Self::Server { .. } => "server",
            Self::Script { .. } => "script",
            Self::Tool(_) => "changed tool",
        }
    }
}

/// Asks about each item in turn. The command fails if anything is left unreviewed.
pub async fn run(options: TrustOptions, invocation: &Invocation) -> Result<ExitCode> {
    let workspace = options.workspace.location();
    let mut client = HostClient::control(invocation).await?;
    let items = list_unreviewed(&mut client, workspace.clone()).await?;
    if !items.is_empty() && !invocation.caller.terminal {
        return Err(needs_terminal(&items));
    }

    let mut trusted = Vec::new();
    for item in &items {
        let mut keyboard = Keyboard::open();
        output::note(&item.presentation);
        let confirming = keyboard.confirm("Trust it?");
        let Some(is_trusted) = invocation.interrupted.run_until_cancelled(confirming).await else { break };
        if is_trusted {
            trust(&mut client, workspace.clone(), item).await?;
            trusted.push(item);
        }
    }

    let left = items.len() - trusted.len();
    let names: Vec<_> = trusted.iter().map(|item| &item.name).collect();
    let facts = serde_json::json!({"trusted": names, "unreviewed": left});
    output::result(invocation.json, &facts, || conclusion(&trusted, left))?;
    Ok(output::exit_code(left == 0))
}

/// Lists the servers, then the scripts, then the changed tools.
async fn list_unreviewed(client: &mut HostClient, workspace: Option<PathBuf>) -> Result<Vec<UnreviewedItem>> {
    let mut items = Vec::new();
    for server in client.call(ListServers { workspace: workspace.clone() }).await? {
        let Some(review) = &server.review else { continue };
        let presentation = render::servers::review(&server, review);
        let subject = ReviewSubject::Server { digest: review.digest.clone() };
        items.push(UnreviewedItem { name: server.slug, presentation, subject });
    }
    for script in client.call(ListScripts { workspace: workspace.clone() }).await? {
        let presentation = with_title(&script.file, &script.source);
        let subject = ReviewSubject::Script { digest: script.digest };
        items.push(UnreviewedItem { name: script.file, presentation, subject });
    }
    for changed in client.call(ListChangedTools { workspace }).await? {
        let name = format!("{}.{}", changed.server, changed.tool);
        let presentation = with_title(&format!("The plugin's tool {name} has changed"), &changed.difference);
        items.push(UnreviewedItem { name, presentation, subject: ReviewSubject::Tool(changed) });
    }
    Ok(items)
}

async fn trust(client: &mut HostClient, workspace: Option<PathBuf>, item: &UnreviewedItem) -> Result<()> {
    let name = item.name.clone();
    match &item.subject {
        ReviewSubject::Server { digest } => {
            client.call(TrustServer { workspace, server: name, digest: digest.clone() }).await
        }
        ReviewSubject::Script { digest } => {
            client.call(TrustScript { workspace, file: name, digest: digest.clone() }).await
        }
        ReviewSubject::Tool(changed) => client.call(AcceptChangedTool { workspace, changed: changed.clone() }).await,
    }
}

fn needs_terminal(items: &[UnreviewedItem]) -> Error {
    let names: Vec<_> = items.iter().map(|item| item.name.as_str()).collect();
    let message = format!("A review needs a terminal. Waiting for one: {}.", names.join(", "));
    let hint = "Run `echolot trust` in a terminal. In CI, pass --trust to the command that uses a server. \
                Scripts need no review there.";
    Error::new(Code::Unreviewed, message).hint(hint)
}

/// Indents text from anywhere below a title.
fn with_title(title: &str, text: &str) -> String {
    let lines: String = text.lines().map(|line| format!("\n  {}", visible(line))).collect();
    format!("\n{}{lines}", paint(STRONG, title))
}

/// The last line, which counts what was trusted by its kind, and what is `left`.
fn conclusion(trusted: &[&UnreviewedItem], left: usize) -> String {
    if trusted.is_empty() && left == 0 {
        return "Nothing waits for a review.".to_owned();
    }
    let nouns: Vec<_> = trusted.iter().map(|item| item.subject.noun()).collect();
    let groups = nouns.chunk_by(|first, second| first == second);
    let counts: Vec<_> = groups.map(|group| count(group.len(), group[0])).collect();
    let what = if counts.is_empty() { "nothing".to_owned() } else { counts.join(" and ") };
    if left == 0 { format!("Trusted {what}.") } else { format!("Trusted {what}, and left {left} unreviewed.") }
}
