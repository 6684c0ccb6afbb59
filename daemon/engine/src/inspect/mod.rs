//! What a person does with other people's MCP servers.

mod call;
mod check;
mod import;
mod kept;
mod server_log;
mod servers;
mod try_prompt;
mod watch;

use std::time::Duration;

pub(crate) use call::Questions;
pub(crate) use check::examine;
use echolot_mcp_client::Sink;
use echolot_proto::inspect::call::Subject;
use echolot_proto::inspect::servers::Launch;
use echolot_proto::inspect::{self, Connect, LogEntry};
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::model::Server;
use echolot_workspace::{Root, Workspace};
pub(crate) use import::parse_config;
pub(crate) use kept::{KeptWatches, WatchOrder};
use serde_json::Value;
pub(crate) use server_log::ServerLogs;
use tokio::sync::mpsc::UnboundedSender;

use crate::scope::Scope;
use crate::send::Draft;
use crate::send::mcp::{McpDraft, Sharing};
use crate::{Engine, Person};

impl Person {
    /// A call of `subject` on the server that `connect` names, without arguments so far.
    fn draft_call(&self, connect: &Connect, subject: Subject, variables: &[Pair]) -> Result<(Scope, Draft)> {
        let is_typed = matches!(connect.server, inspect::Server::Typed(_));
        let needs_none = is_typed && connect.workspace.is_none() && connect.environment.is_none();
        let workspace = match self.load(&connect.workspace) {
            Ok(workspace) if needs_none && workspace.manifest.usable().is_err() => Workspace::empty(),
            Err(error) if needs_none && error.code == Code::NoWorkspace => Workspace::empty(),
            loaded => loaded?,
        };
        let mut scope = self.scope(workspace, connect.environment.as_deref(), variables)?;
        scope.reviews.waive(&self.engine, connect.trust)?;
        let sharing = if connect.fresh { Sharing::Replace } else { Sharing::Reuse };
        let mcp = match &connect.server {
            inspect::Server::Saved(name) => McpDraft { sharing, ..McpDraft::saved(&scope, name, subject)? },
            inspect::Server::Typed(Launch::Stdio { .. }) if self.engine.approvals.is_some() => {
                return Err(
                    Error::usage("The daemon starts only a workspace's reviewed servers.").hint("Add --headless.")
                );
            }
            inspect::Server::Typed(launch) => {
                let server = Server { slug: "command".to_owned(), launch: launch.clone(), ..Server::default() };
                McpDraft { server, is_saved: false, subject, named: Vec::new(), unchecked: true, sharing }
            }
        };
        mcp.ensure_reviewed(&scope)?;
        if let Some(slug) = scope.slug().filter(|_| scope.is_protected() && !connect.confirmed) {
            let message = format!("The environment `{slug}` is protected, so this server may be a production one.");
            return Err(Error::new(Code::Unconfirmed, message).hint("Confirm on a terminal, or pass --yes."));
        }
        let mut draft = Draft::of_call(mcp);
        draft.request.settings.timeout = Duration::from_millis(connect.timeout_ms);
        Ok((scope, draft))
    }

    /// For what only lists a server's offers.
    pub(crate) fn draft_listing(&self, connect: &Connect) -> Result<(Scope, Draft)> {
        self.draft_call(connect, Subject::Method("tools/list".to_owned()), &[])
    }
}

impl Engine {
    /// Ends the watches and connections of a server that was removed.
    pub(crate) async fn let_go_of_server(&self, root: &Root, slug: &str) -> Result<()> {
        if !self.watches.end(|order| order.workspace == root.path() && order.server == slug).is_empty() {
            self.record_open()?;
        }
        self.connections.close(|place| place.root == *root && place.server == slug).await;
        Ok(())
    }
}

fn log_sink<E: Send + 'static>(
    connect: &Connect,
    events: &UnboundedSender<E>,
    wrap: fn(LogEntry) -> E,
) -> Option<Sink> {
    let events = events.clone();
    connect.verbose.then(|| Box::new(move |entry| drop(events.send(wrap(entry)))) as Sink)
}

/// Masks known secrets only. In a definition, a field called `token` describes a parameter and holds no credential.
pub fn mask_definitions<'a>(values: impl IntoIterator<Item = &'a mut Value>, redactor: &Redactor) {
    let mut open: Vec<_> = values.into_iter().collect();
    while let Some(value) = open.pop() {
        match value {
            Value::String(text) if redactor.finds_secret(text.as_bytes()) => *text = redactor.text(text),
            Value::Array(items) => open.extend(items),
            Value::Object(fields) => open.extend(fields.values_mut()),
            _ => {}
        }
    }
}
