//! Looking through a workspace's history.

mod exchanges;

use std::collections::BTreeSet;

use echolot_common::blocking;
use echolot_history::{Entry, StoredBody};
use echolot_pipeline::{BodyView, permitted};
use echolot_policy::Effect;
use echolot_proto::history::{
    ClearHistory, Cleared, CompareExchanges, Difference, ListHistory, MAX_EXCHANGES, OpenExchange, OpenedExchange,
    PastExchange,
};
use echolot_proto::workspace::Location;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::Workspace;

use crate::context::Context;
use crate::opened_body::OpenedBody;
use exchanges::{MAX_COMPARED_BODY, WorkspaceHistory, missing};

const MAX_SHOWN_BODY: usize = 200_000;

pub fn list_history(context: &Context, wanted: &ListHistory) -> Result<Vec<PastExchange>> {
    let past = history_at(context, &wanted.workspace)?;
    let entries = past.history.list(&past.folder, wanted.search.trim(), None, wanted.limit.min(MAX_EXCHANGES))?;
    Ok(entries.into_iter().map(|entry| past.summary(entry)).collect())
}

pub fn show_exchange(
    context: &Context,
    OpenExchange { workspace, id, whole }: &OpenExchange,
) -> Result<OpenedExchange> {
    history_at(context, workspace)?.open(id, if *whole { MAX_COMPARED_BODY } else { MAX_SHOWN_BODY })
}

pub fn diff_exchanges(context: &Context, wanted: &CompareExchanges) -> Result<Difference> {
    history_at(context, &wanted.workspace)?.compare(&wanted.first, &wanted.second)
}

pub fn clear_history(context: &Context, wanted: &ClearHistory) -> Result<Cleared> {
    let WorkspaceHistory { history, folder, .. } = history_at(context, &wanted.workspace)?;
    Ok(Cleared {
        deleted: permitted::forget(
            context.actor.permit_person()?,
            &context.engine.services,
            &folder,
            &history.ids(&folder)?,
        )?,
    })
}

/// Outside a workspace, it is the history of the URLs that were sent from outside of one.
fn history_at<'a>(context: &'a Context, location: &Location) -> Result<WorkspaceHistory<'a>> {
    let workspace = match context.load(location) {
        Err(_) if location.is_none() && echolot_workspace::edit::is_vacant(None, &context.caller) => Workspace::empty(),
        loaded => loaded?,
    };
    WorkspaceHistory::of(&context.engine, &context.scope(workspace, None, &[])?)
}

pub async fn search_history(context: &Context, search: &str, before: Option<&str>, limit: u32) -> Result<Vec<Entry>> {
    let scope = context.read("the history").await?;
    scope.open_keyring();
    // A secret that became known after an exchange was stored must not be searchable in it.
    let (folder, redactor) = (scope.folder(), scope.redactor(&[])?);
    let is_shown = |Entry { record, .. }: &Entry| {
        search.is_empty() || !record.subject.iter().chain([&record.url]).any(|it| redactor.finds_secret(it.as_bytes()))
    };
    let entries = blocking(|| context.engine.history().list(&folder, search, before, limit))?;
    Ok(entries.into_iter().filter(is_shown).collect())
}

pub async fn open_response(context: &Context, handle: &str) -> Result<OpenedBody> {
    let scope = context.read(&format!("the response {handle}")).await?;
    let Some((entry, body)) = blocking(|| context.engine.history().open(&scope.folder(), handle.trim()))? else {
        // A run's id is the handle of its output.
        let journal = blocking(|| context.engine.runs(&scope.workspace.root).read(handle)).map_err(|_| {
            Error::new(Code::NotFound, format!("There is no response with the handle `{handle}`."))
                .hint("send_request returns a handle, and list_history lists the earlier ones.")
        })?;
        let output = StoredBody::Inline(journal.output.to_string().into_bytes());
        return Ok(OpenedBody::new(context, BodyView::stored(output, Some(scope.redactor(&[])?))?));
    };
    if let Some(error) = entry.record.error {
        return Err(Error::new(Code::NotFound, format!("That request got no response. {error}")));
    }
    // Redacted again, since more secrets may be known now than when it was stored.
    scope.open_keyring();
    Ok(OpenedBody::new(context, BodyView::stored(body, Some(scope.redactor(&[])?))?))
}

/// With at most `length` characters of the body.
pub async fn open_exchange(context: &Context, handle: &str, length: usize) -> Result<OpenedExchange> {
    let past = session_history(context, &format!("the exchange {handle}")).await?;
    blocking(|| past.open(handle, length))
}

pub async fn compare_exchanges(context: &Context, first: &str, second: &str) -> Result<Difference> {
    let past = session_history(context, &format!("the exchanges {first} and {second}")).await?;
    blocking(|| past.compare(first, second))
}

/// Without `handles`, all that the workspace has at this moment. Returns how many went.
pub async fn delete_history(context: &Context, handles: Option<Vec<String>>) -> Result<usize> {
    let (folder, engine) = (context.session_scope()?.folder(), &context.engine);
    let all: BTreeSet<_> = blocking(|| engine.history().ids(&folder))?.into_iter().collect();
    if let Some(unknown) = handles.iter().flatten().find(|handle| !all.contains(*handle)) {
        return Err(missing(unknown));
    }
    let ids: Vec<_> = handles.map_or(all, BTreeSet::from_iter).into_iter().collect();
    permitted::forget(context.permit(Effect::forget(&ids)).await?, &engine.services, &folder, &ids)
}

async fn session_history<'a>(context: &'a Context, what: &str) -> Result<WorkspaceHistory<'a>> {
    let scope = context.read(what).await?;
    scope.open_keyring();
    WorkspaceHistory::of(&context.engine, &scope)
}
