//! A person looks through a workspace's history.

use echolot_history::{Entry, Messages, Record};
use echolot_proto::history::{ListHistory, OpenExchange, OpenedExchange, PastExchange};
use echolot_proto::send::Pair;
use echolot_proto::workspace::Location;
use echolot_proto::{Code, Error, Result};
use echolot_query::{Source, text};
use echolot_redact::Redactor;

use crate::Person;
use crate::send::Content;

const MAX_LISTED: u32 = 10_000;
const MAX_SHOWN_BODY: usize = 200_000;

impl Person {
    pub fn list_history(&self, wanted: &ListHistory) -> Result<Vec<PastExchange>> {
        let (folder, redactor) = self.look_back(&wanted.workspace)?;
        let entries = self.engine.history.list(&folder, wanted.search.trim(), None, wanted.limit.min(MAX_LISTED))?;
        Ok(entries.into_iter().map(|entry| summary(entry, &redactor)).collect())
    }

    pub fn open_exchange(&self, OpenExchange { workspace, id }: &OpenExchange) -> Result<OpenedExchange> {
        let ((folder, redactor), history) = (self.look_back(workspace)?, &self.engine.history);
        let missing = || Error::new(Code::NotFound, format!("This workspace's history has no exchange `{id}`."));
        let (entry, body) = history.open(&folder, id)?.ok_or_else(missing)?;
        let Messages { request_headers, request_body, response_headers } = history.messages(id)?;
        let content = Content::stored(body, Some(redactor.clone()))?;
        let body = (!text::is_binary(&content)?).then(|| text::page(&content, 0, MAX_SHOWN_BODY)).transpose()?;
        let masked =
            |headers: Vec<Pair>| headers.iter().map(|it| Pair::new(&it.name, redactor.text(&it.value))).collect();
        Ok(OpenedExchange {
            exchange: summary(entry, &redactor),
            request_headers: masked(request_headers),
            request_body: request_body.map(|body| redactor.text(&body)),
            response_headers: masked(response_headers),
            is_cut: body.is_some() && content.size() > MAX_SHOWN_BODY as u64,
            body: body.map(|page| page.text),
        })
    }

    /// What is shown is redacted again, since more secrets may be known now than when it was stored.
    fn look_back(&self, location: &Location) -> Result<(String, Redactor)> {
        let scope = self.scope(self.load(location)?, None, &[])?;
        Ok((scope.key().folder, scope.redactor(&[])?))
    }
}

fn summary(Entry { id, record }: Entry, redactor: &Redactor) -> PastExchange {
    let (time, url) = (record.started(), redactor.text(&record.url));
    let Record { sender, environment, path, method, status, error, time_ms, size, .. } = record;
    PastExchange { id, time, sender, environment, path, method, url, subject: None, mcp_error: None, status, error, time_ms, size }
}
