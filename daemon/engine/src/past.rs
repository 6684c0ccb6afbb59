//! Looking through a workspace's history.

use std::hash::{DefaultHasher, Hasher};
use std::io::Read;

use echolot_history::{Entry, History, Messages, Record, difference};
use echolot_proto::history::{
    ClearHistory, Cleared, CompareExchanges, Difference, ListHistory, MAX_EXCHANGES, OpenExchange, OpenedExchange,
    PastExchange,
};
use echolot_proto::send::Pair;
use echolot_proto::text::bytes;
use echolot_proto::workspace::Location;
use echolot_proto::{Code, Error, Result};
use echolot_query::{Source, text};
use echolot_redact::Redactor;
use echolot_workspace::Workspace;

use crate::scope::Scope;
use crate::send::Content;
use crate::{Engine, Person};

const MAX_SHOWN_BODY: usize = 200_000;
const MAX_COMPARED_BODY: usize = 4_000_000;

/// One workspace's exchanges. What is shown is redacted again, since more secrets may be known than when it was stored.
pub(crate) struct Past<'a> {
    history: &'a History,
    folder: String,
    redactor: Redactor,
}

impl Person {
    pub fn list_history(&self, wanted: &ListHistory) -> Result<Vec<PastExchange>> {
        let past = self.look_back(&wanted.workspace)?;
        let entries = past.history.list(&past.folder, wanted.search.trim(), None, wanted.limit.min(MAX_EXCHANGES))?;
        Ok(entries.into_iter().map(|entry| past.summary(entry)).collect())
    }

    pub fn open_exchange(&self, OpenExchange { workspace, id, whole }: &OpenExchange) -> Result<OpenedExchange> {
        self.look_back(workspace)?.open(id, if *whole { MAX_COMPARED_BODY } else { MAX_SHOWN_BODY })
    }

    pub fn compare_exchanges(&self, wanted: &CompareExchanges) -> Result<Difference> {
        self.look_back(&wanted.workspace)?.compare(&wanted.first, &wanted.second)
    }

    pub fn clear_history(&self, wanted: &ClearHistory) -> Result<Cleared> {
        let Past { history, folder, .. } = self.look_back(&wanted.workspace)?;
        Ok(Cleared { deleted: self.permit().forget(&self.engine, &folder, &history.ids(&folder)?)? })
    }

    /// Outside a workspace, it is the history of the URLs that were sent from outside of one.
    fn look_back(&self, location: &Location) -> Result<Past<'_>> {
        let workspace = match self.load(location) {
            Err(_) if location.is_none() && echolot_workspace::edit::is_vacant(None, &self.caller) => {
                Workspace::empty()
            }
            loaded => loaded?,
        };
        Past::of(&self.engine, &self.scope(workspace, None, &[])?)
    }
}

impl<'a> Past<'a> {
    pub fn of(engine: &'a Engine, scope: &Scope) -> Result<Self> {
        Ok(Self { history: &engine.history, folder: scope.key().folder, redactor: scope.redactor(&[])? })
    }

    /// With at most `length` characters of the body.
    pub fn open(&self, id: &str, length: usize) -> Result<OpenedExchange> {
        self.open_with_content(id, length).map(|(opened, _)| opened)
    }

    pub fn compare(&self, first: &str, second: &str) -> Result<Difference> {
        let open = |id| {
            let (mut opened, content) = self.open_with_content(id, MAX_COMPARED_BODY)?;
            if opened.body.is_none() || opened.is_cut {
                let checksum =
                    checksum(&content).map_err(|cause| Error::io(format_args!("read the body of {id}"), cause))?;
                let why = format!("binary or over {}", bytes(MAX_COMPARED_BODY as u64));
                opened.body = Some(format!("[{}, {why}, with the checksum {checksum:x}]", bytes(content.size())));
            }
            Ok::<_, Error>(opened)
        };
        Ok(difference(&open(first)?, &open(second)?))
    }

    fn open_with_content(&self, id: &str, length: usize) -> Result<(OpenedExchange, Content)> {
        let (id, redactor) = (id.trim(), &self.redactor);
        let (entry, body) = self.history.open(&self.folder, id)?.ok_or_else(|| missing(id))?;
        let Messages { request_headers, request_body, response_headers } = self.history.messages(id)?;
        let content = Content::stored(body, Some(redactor.clone()))?;
        let body = (!text::is_binary(&content)?).then(|| text::page(&content, 0, length)).transpose()?;
        let masked =
            |headers: Vec<Pair>| headers.iter().map(|it| Pair::new(&it.name, redactor.text(&it.value))).collect();
        let opened = OpenedExchange {
            exchange: self.summary(entry),
            request_headers: masked(request_headers),
            request_body: request_body.map(|body| redactor.text(&body)),
            response_headers: masked(response_headers),
            is_cut: body.as_ref().is_some_and(|page| page.next.is_some()),
            body: body.map(|page| page.text),
        };
        Ok((opened, content))
    }

    fn summary(&self, Entry { id, record }: Entry) -> PastExchange {
        let (time, url) = (record.started(), self.redactor.text(&record.url));
        let subject = record.subject.as_ref().map(|subject| self.redactor.text(subject));
        let Record { sender, environment, path, method, status, mcp_error, error, time_ms, size, .. } = record;
        PastExchange {
            id,
            time,
            sender,
            environment,
            path,
            method,
            url,
            subject,
            status,
            mcp_error,
            error,
            time_ms,
            size,
        }
    }
}

pub(crate) fn missing(id: &str) -> Error {
    Error::new(Code::NotFound, format!("This workspace's history has no exchange `{id}`."))
        .hint("List the history to see which there are. The oldest are dropped in time.")
}

fn checksum(content: &Content) -> std::io::Result<u64> {
    let (mut reader, mut hasher, mut chunk) = (content.open(), DefaultHasher::new(), Vec::new());
    while reader.by_ref().take(1 << 16).read_to_end(&mut chunk)? > 0 {
        hasher.write(&std::mem::take(&mut chunk));
    }
    Ok(hasher.finish())
}
