//! From the server that a command names to the draft of a call to it.

use std::time::Duration;

use echolot_mcp_client::LogSink;
use echolot_proto::inspect::call::Subject;
use echolot_proto::inspect::servers::Launch;
use echolot_proto::inspect::{Connect, LogEntry};
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result, inspect};
use echolot_request::{Draft, McpDraft, Scope, Sharing, ensure_reviewed};
use echolot_workspace::Workspace;
use echolot_workspace::model::Server;
use tokio::sync::mpsc::UnboundedSender;

use crate::context::Context;

const USUAL_TIMEOUT: Duration = Duration::from_secs(30);

/// Drafts a call of `subject` on the server that `connect` names, without arguments so far.
pub fn draft_call(
    context: &Context,
    connect: &Connect,
    subject: Subject,
    variables: &[Pair],
) -> Result<(Scope, Draft)> {
    let workspace = workspace_of(context, connect)?;
    let mut scope = context.scope(workspace, connect.environment.as_deref(), variables)?;
    if connect.trust {
        context.waive_reviews(&mut scope)?;
    }
    let sharing = if connect.fresh { Sharing::Replace } else { Sharing::Reuse };
    let mcp = match &connect.server {
        inspect::Server::Saved(name) => McpDraft { sharing, ..McpDraft::saved(&scope.workspace, name, subject)? },
        inspect::Server::Typed(Launch::Stdio { .. }) if !context.actor.is_person() => {
            let message = "Refused: in this workspace, an agent starts only the servers that a person has reviewed.";
            return Err(Error::new(Code::Refused, message).hint(
                "Add it with `echolot mcp add`, and ask the user to run `echolot trust` in their own terminal.",
            ));
        }
        inspect::Server::Typed(Launch::Stdio { .. }) if context.engine.is_daemon() => {
            return Err(Error::usage("The daemon starts only a workspace's reviewed servers.").hint("Add --headless."));
        }
        inspect::Server::Typed(launch) => {
            let server = Server { slug: "command".to_owned(), launch: launch.clone(), ..Server::default() };
            McpDraft { server, is_saved: false, subject, named: Vec::new(), unchecked: true, sharing }
        }
    };
    ensure_reviewed(&mcp, &scope)?;
    // For an agent the gate asks a person, whatever the command has confirmed.
    if let Some(slug) = scope.slug()
        && scope.is_protected()
        && context.actor.is_person()
        && !connect.confirmed
    {
        let message = format!("The environment `{slug}` is protected, so this server may be a production one.");
        return Err(Error::new(Code::Unconfirmed, message).hint("Confirm on a terminal, or pass --yes."));
    }
    let timeout = connect.timeout_ms.map(Duration::from_millis).or(mcp.server.timeout);
    let mut draft = Draft::of_call(mcp);
    draft.request.settings.timeout = timeout.unwrap_or(USUAL_TIMEOUT);
    Ok((scope, draft))
}

/// Drafts the connection of a command that only lists what a server offers.
pub fn draft_listing(context: &Context, connect: &Connect) -> Result<(Scope, Draft)> {
    draft_call(context, connect, Subject::Method("tools/list".to_owned()), &[])
}

/// Returns where a connection's log goes if `--verbose` asks for one. `wrap` makes an event of each entry.
pub fn log_sink<E: Send + 'static>(
    is_verbose: bool,
    events: &UnboundedSender<E>,
    wrap: fn(LogEntry) -> E,
) -> Option<LogSink> {
    if !is_verbose {
        return None;
    }
    let events = events.clone();
    Some(Box::new(move |entry| {
        // The caller may have left, and then nobody reads the log.
        let _ = events.send(wrap(entry));
    }))
}

/// Loads the command's workspace. A server that was typed out needs none, so a missing or broken one is no obstacle.
pub fn workspace_of(context: &Context, connect: &Connect) -> Result<Workspace> {
    let is_typed = matches!(connect.server, inspect::Server::Typed(_));
    let is_optional = is_typed && connect.workspace.is_none() && connect.environment.is_none();
    match context.load(&connect.workspace) {
        Ok(workspace) if is_optional && workspace.manifest.usable().is_err() => Ok(Workspace::empty()),
        Err(error) if is_optional && error.code == Code::NoWorkspace => Ok(Workspace::empty()),
        loaded => loaded,
    }
}
