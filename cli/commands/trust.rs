//! `trust`: shows the person each server, difference and changed tool that waits for them.

use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::inspect::servers::{AcceptChangedTool, ChangedTool, ListChangedTools, ListServers, TrustServer};
use echolot_proto::text::count;
use echolot_proto::trust::{
    AcceptDifference, Difference, DifferenceKind, ForgetAccepted, LOST_RECORD, ListDifferences,
};
use echolot_proto::{Code, Error, Result};

use super::arguments::WorkspaceArgument;
use crate::acceptance::{presentation, with_title};
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::prompt::Keyboard;
use crate::{output, render};

#[derive(clap::Args)]
pub struct TrustOptions {
    #[command(flatten)]
    workspace: WorkspaceArgument,
    /// First take back every host, network setting and script that you have accepted
    #[arg(long)]
    reset: bool,
}

/// A server, a difference or a changed tool that waits for a review.
struct UnreviewedItem {
    name: String,
    /// All that the person is to read before deciding. It is safe to show.
    presentation: String,
    subject: ReviewSubject,
}

/// What is reviewed. Each case identifies the content that was shown, so that no later content is trusted with it.
enum ReviewSubject {
    Server { digest: String },
    Difference(Difference),
    Tool(ChangedTool),
}

impl ReviewSubject {
    fn noun(&self) -> &'static str {
        match self {
            Self::Server { .. } => "server",
            Self::Difference(difference) => match difference.kind {
                DifferenceKind::Host => "host",
                DifferenceKind::Route => "network setting",
                DifferenceKind::Script => "script",
                DifferenceKind::Setting => "looser setting",
                DifferenceKind::Guards => "looser policy",
            },
            Self::Tool(_) => "changed tool",
        }
    }
}

/// Asks about each item in turn. The command fails if anything is left unreviewed.
pub async fn run(options: TrustOptions, invocation: &Invocation) -> Result<ExitCode> {
    let workspace = options.workspace.location();
    let mut client = HostClient::control(invocation).await?;
    if options.reset {
        client.call(ForgetAccepted { workspace: workspace.clone() }).await?;
    }
    let mut items = list_unreviewed(&mut client, workspace.clone(), true).await?;
    if !items.is_empty() && invocation.is_marked() {
        return Err(needs_person(&items));
    }
    if !items.is_empty() && !invocation.caller.terminal {
        for item in items.iter().filter(|_| !invocation.json) {
            output::note(&item.presentation);
        }
        return Err(needs_terminal(&items));
    }

    let mut trusted = Vec::new();
    let mut declined = Vec::new();
    while let Some(position) = items.iter().position(|item| !declined.contains(&item.name)) {
        let item = &items[position];
        let mut keyboard = Keyboard::open();
        output::note(&item.presentation);
        let confirming = keyboard.confirm("Trust it?");
        let Some(is_trusted) = invocation.interrupted.run_until_cancelled(confirming).await else { break };
        if !is_trusted {
            declined.push(item.name.clone());
            continue;
        }
        trust(&mut client, workspace.clone(), item).await?;
        trusted.push(items.remove(position));
        // Accepting one thing can settle or uncover another.
        items = list_unreviewed(&mut client, workspace.clone(), false).await?;
    }

    let left = items.len();
    let names: Vec<_> = trusted.iter().map(|item| &item.name).collect();
    let facts = serde_json::json!({"trusted": names, "unreviewed": left});
    output::result(invocation.json, &facts, || conclusion(&trusted, left))?;
    Ok(output::exit_code(left == 0))
}

/// Lists the servers, then the differences, then the changed tools. `is_first` says that the person has seen no list yet.
async fn list_unreviewed(
    client: &mut HostClient,
    workspace: Option<PathBuf>,
    is_first: bool,
) -> Result<Vec<UnreviewedItem>> {
    let mut items = Vec::new();
    for server in client.call(ListServers { workspace: workspace.clone() }).await? {
        let Some(review) = &server.review else { continue };
        let presentation = render::servers::review(&server, review);
        let subject = ReviewSubject::Server { digest: review.digest.clone() };
        items.push(UnreviewedItem { name: server.slug, presentation, subject });
    }
    let differences = client.call(ListDifferences { workspace: workspace.clone() }).await?;
    if differences.record_is_lost && is_first {
        output::warn(LOST_RECORD);
    }
    for difference in differences.waiting {
        let name = difference.name.clone();
        let presentation = presentation(&difference);
        items.push(UnreviewedItem { name, presentation, subject: ReviewSubject::Difference(difference) });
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
        ReviewSubject::Difference(difference) => {
            client.call(AcceptDifference { workspace, digest: difference.digest.clone() }).await
        }
        ReviewSubject::Tool(changed) => client.call(AcceptChangedTool { workspace, changed: changed.clone() }).await,
    }
}

/// The host refuses each answer from an agent's shell anyway, so no question is put there.
fn needs_person(items: &[UnreviewedItem]) -> Error {
    let names: Vec<_> = items.iter().map(|item| item.name.as_str()).collect();
    let message = format!("Refused: only a person can accept {}, and this is an agent's shell.", names.join(", "));
    Error::new(Code::Refused, message).hint("Ask the user to run `echolot trust` in their own terminal.")
}

fn needs_terminal(items: &[UnreviewedItem]) -> Error {
    let names: Vec<_> = items.iter().map(|item| item.name.as_str()).collect();
    let message = format!("A review needs a terminal. Waiting for one: {}.", names.join(", "));
    let mut hint = "Run `echolot trust` in a terminal.".to_owned();
    if items.iter().any(|item| matches!(item.subject, ReviewSubject::Server { .. })) {
        hint += " In CI, pass --trust to the command that uses a server.";
    }
    Error::new(Code::Unreviewed, message).hint(hint)
}

/// The last line, which counts what was trusted by its kind, and what is `left`.
fn conclusion(trusted: &[UnreviewedItem], left: usize) -> String {
    if trusted.is_empty() && left == 0 {
        return "Nothing waits for a review.".to_owned();
    }
    let nouns: Vec<_> = trusted.iter().map(|item| item.subject.noun()).collect();
    let groups = nouns.chunk_by(|first, second| first == second);
    let counts: Vec<_> = groups.map(|group| count(group.len(), group[0])).collect();
    let what = if counts.is_empty() { "nothing".to_owned() } else { counts.join(" and ") };
    if left == 0 { format!("Trusted {what}.") } else { format!("Trusted {what}, and left {left} unreviewed.") }
}
