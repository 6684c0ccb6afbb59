//! Opens and compares the exchanges of one workspace.

use std::hash::{DefaultHasher, Hasher};
use std::io::Read;

use echolot_history::{Entry, History, Messages, Record, difference};
use echolot_pipeline::BodyView;
use echolot_proto::history::{Difference, OpenedExchange, PastExchange};
use echolot_proto::send::Pair;
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_query::{BodySource, text};
use echolot_redact::Redactor;
use echolot_request::Scope;

use crate::engine::Engine;

pub const MAX_COMPARED_BODY: usize = 4_000_000;

/// One workspace's exchanges. What is shown is redacted again, since more secrets may be known than when it was stored.
pub struct WorkspaceHistory<'a> {
    pub history: &'a History,
    pub folder: String,
    redactor: Redactor,
}

impl<'a> WorkspaceHistory<'a> {
    pub fn of(engine: &'a Engine, scope: &Scope) -> Result<Self> {
        Ok(Self { history: engine.history(), folder: scope.folder(), redactor: scope.redactor(&[])? })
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

    fn open_with_content(&self, id: &str, length: usize) -> Result<(OpenedExchange, BodyView)> {
        let (id, redactor) = (id.trim(), &self.redactor);
        let (entry, body) = self.history.open(&self.folder, id)?.ok_or_else(|| missing(id))?;
        let Messages { request_headers, request_body, response_headers } = self.history.messages(id)?;
        let content = BodyView::stored(body, Some(redactor.clone()))?;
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

    pub fn summary(&self, Entry { id, record }: Entry) -> PastExchange {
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

pub fn missing(id: &str) -> Error {
    Error::new(Code::NotFound, format!("This workspace's history has no exchange `{id}`."))
        .hint("List the history to see which there are. The oldest are dropped in time.")
}

fn checksum(content: &BodyView) -> std::io::Result<u64> {
    let (mut reader, mut hasher, mut chunk) = (content.open(), DefaultHasher::new(), Vec::new());
    while reader.by_ref().take(1 << 16).read_to_end(&mut chunk)? > 0 {
        hasher.write(&std::mem::take(&mut chunk));
    }
    Ok(hasher.finish())
}
