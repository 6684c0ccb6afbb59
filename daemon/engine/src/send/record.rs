//! What happens to a response, in the order that keeps secrets in: capture, redact, store, check.
//!
//! Test scripts run after the first step, between [`Recorder::answered`] and [`Arrival::record`].

use std::io::Read;
use std::time::Instant;

use echolot_history::{Batch, Messages, Record, StoredBody};
use echolot_http::Charset;
use echolot_proto::send::Exchange;
use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use echolot_query::Source;
use echolot_redact::Redactor;
use echolot_workspace::model::{Assertion, Target};
use echolot_workspace::template::SecretUse;

use super::answer::redact_headers;
use super::auth::empty_credential;
use super::mcp::McpAnswer;
use super::{Answer, Content, Draft, Journey, Prepared, Sent};
use crate::captures::{self, Captured};
use crate::cookies::SESSION_LENGTH;
use crate::gate::{Sender, is_read};
use crate::scope::Scope;
use crate::{Engine, blocking_if_large, checks};

const MAX_STORED_REQUEST_BODY: usize = 256_000;
const MAX_SESSIONS: usize = 20;

pub(super) struct Recorder<'a> {
    engine: &'a Engine,
    sender: Sender<'a>,
    scope: &'a Scope,
    draft: &'a Draft,
    request: &'a Prepared,
    started: Instant,
    started_ms: i64,
}

/// An answer that nothing has masked or stored yet.
pub(super) struct Arrival {
    pub request: Prepared,
    /// The hop that was answered.
    pub last: Prepared,
    pub raw: Answer,
    pub reason: &'static str,
    pub captured: Vec<Captured>,
    pub warnings: Vec<String>,
    /// Why its redirect or challenge was not taken up.
    pub stopped: Option<Error>,
    started_ms: i64,
}

impl Arrival {
    /// How many bytes recording it goes through. A check against a spec or a schema may read far more.
    fn weight(&self, draft: &Draft) -> u64 {
        let reads_more = |check: &Assertion| matches!(check.target, Target::Openapi | Target::Schema);
        let sent = self.request.outgoing.body.as_ref().map_or(0, String::len);
        if draft.request.assertions.iter().any(reads_more) { u64::MAX } else { self.raw.size + sent as u64 }
    }

    /// The batch that it may wait in. Only a run's own reads do: what may have changed data is stored at once.
    fn batch<'a>(&self, scope: &'a Scope, draft: &Draft) -> Option<&'a Batch> {
        let is_plain = self.request.mcp.is_none() && draft.path.is_some() && self.stopped.is_none();
        scope.batch.as_deref().filter(|_| is_plain && is_read(scope, draft, &self.request.outgoing))
    }

    /// Fails after recording if the request was stopped on its way.
    pub fn record(mut self, engine: &Engine, sender: Sender<'_>, scope: &Scope, draft: &Draft) -> Result<Sent> {
        let (batch, weight) = (self.batch(scope, draft), self.weight(draft));
        let (stopped, warnings) = (self.stopped.take(), std::mem::take(&mut self.warnings));
        let recorder =
            Recorder { started_ms: self.started_ms, ..Recorder::start(engine, sender, scope, draft, &self.request) };
        let store = || recorder.store(&self, batch, warnings);
        let sent = if batch.is_some() { blocking_if_large(weight, store) } else { engine.recording(weight, store) }?;
        let Some(error) = stopped else { return Ok(sent) };
        let Exchange { status, handle, .. } = sent.exchange;
        let recorded = handle.map(|handle| format!(" (handle {handle})")).unwrap_or_default();
        let what = if status == 401 { "digest challenge was not answered" } else { "redirect was not followed" };
        let message = format!("The request was sent and got a {status}{recorded}, but its {what}. {}", error.message);
        Err(Error { message, ..error })
    }
}

impl<'a> Recorder<'a> {
    pub fn start(
        engine: &'a Engine,
        sender: Sender<'a>,
        scope: &'a Scope,
        draft: &'a Draft,
        request: &'a Prepared,
    ) -> Self {
        let started_ms = jiff::Timestamp::now().as_millisecond();
        Self { engine, sender, scope, draft, request, started: Instant::now(), started_ms }
    }

    /// Records a request that got no answer, and hands its error back.
    pub fn failed(self, error: Error) -> Error {
        let stored = self.scope.redactor(&self.request.secrets).and_then(|redactor| {
            let (mut record, messages) = self.request_side(&redactor);
            record.error = Some(redactor.text(&error.message));
            record.time_ms = self.started.elapsed().as_millis() as u64;
            self.add_at_once(&record, &messages, std::io::empty())
        });
        if let Err(cause) = stored {
            tracing::warn!("A failed request is missing from history. {cause}");
        }
        error
    }

    pub fn answered(self, journey: Journey, mcp: Option<McpAnswer>) -> Result<Arrival> {
        let issuer = journey.last.origin();
        let response = journey.response;
        let content_type = response.headers.iter().find(|header| header.name == "content-type");
        let charset = content_type.and_then(|header| Charset::of(&header.value, &response.body));
        let raw = Answer {
            status: response.status,
            headers: response.headers,
            cookies: journey.cookies,
            time_ms: response.time.as_millis() as u64,
            size: response.body.size(),
            body: Content { body: response.body, charset, redactor: None },
            mcp,
        };
        let mcp_error = raw.mcp.as_ref().and_then(|mcp| mcp.error);
        let mut warnings = journey.last.warnings.clone();
        warnings.extend(raw.mcp.iter().flat_map(|mcp| mcp.warnings.clone()));
        warnings.extend(response.closed_after.map(|limit| {
            format!(
                "The stream was closed after {} s. `stream-limit` under [settings] sets that time.",
                limit.as_secs_f64()
            )
        }));
        if matches!(raw.status, 400 | 401 | 403) {
            warnings.extend(empty_credential(self.request));
        }
        let captured = if raw.status < 400 && mcp_error.is_none() && !self.draft.request.captures.is_empty() {
            self.capture(&raw, &issuer, &mut warnings)?
        } else {
            Vec::new()
        };
        Ok(Arrival {
            request: self.request.clone(),
            last: journey.last,
            raw,
            reason: response.reason,
            captured,
            warnings,
            stopped: journey.stopped,
            started_ms: self.started_ms,
        })
    }

    fn store(&self, arrival: &Arrival, batch: Option<&Batch>, mut warnings: Vec<String>) -> Result<Sent> {
        let Arrival { raw, captured, .. } = arrival;
        let redactor = self.redactor(raw, captured)?;
        let mut redacted = raw.redacted(&redactor);

        let (mut record, mut messages) = self.request_side(&redactor);
        let mcp_error = raw.mcp.as_ref().and_then(|mcp| mcp.error);
        // An MCP error comes with status 200, which would read as a success.
        (record.status, record.mcp_error) = (mcp_error.is_none().then_some(raw.status), mcp_error);
        (record.time_ms, record.size) = (raw.time_ms, raw.size);
        messages.response_headers.clone_from(&redacted.headers);
        let stored = match batch {
            Some(batch) => batch.add(&record, &messages, redacted.body.open()),
            None => self.add_at_once(&record, &messages, redacted.body.open()),
        };
        let handle = match stored {
            Ok((handle, stored)) => {
                redacted.body = Content::stored(stored, None)?;
                Some(handle)
            }
            Err(cause) => {
                warnings.push(missing_from_history(&cause));
                None
            }
        };

        if self.sender.is_person() {
            warnings.extend(self.engine.history.take_warnings());
        }

        // An agent writes checks too, and on the raw answer they would let it guess a secret piece by piece.
        let headers = redacted.headers.clone();
        let seen = if self.sender.is_person() { raw } else { &redacted };
        let checks = checks::evaluate(self.scope, self.draft, seen, !self.sender.is_person());
        warnings.extend(checks::spec_warning(self.scope, self.draft, seen));
        let exchange = Exchange {
            handle,
            method: record.method,
            url: redactor.text(arrival.last.outgoing.url.as_str()),
            status: seen.status,
            reason: arrival.reason.to_owned(),
            time_ms: seen.time_ms,
            size: seen.size,
            headers,
            mcp_error,
            checks,
            captured: captured.iter().map(|each| each.variable.clone()).collect(),
            warnings: warnings.iter().map(|warning| redactor.text(warning)).collect(),
            console: Vec::new(),
        };
        Ok(Sent {
            exchange,
            body: seen.body.clone(),
            captured: captured.clone(),
            raw: raw.clone(),
            masked: redacted,
            issuer: arrival.last.origin(),
            script_checks_status: false,
        })
    }

    fn add_at_once(&self, record: &Record, messages: &Messages, body: impl Read) -> Result<(String, StoredBody)> {
        // What was sent earlier comes first.
        self.scope.batch.iter().for_each(|batch| batch.write());
        self.engine.history.add(record, messages, body).inspect(|_| self.engine.note_change())
    }

    fn capture(&self, raw: &Answer, issuer: &str, warnings: &mut Vec<String>) -> Result<Vec<Captured>> {
        let mut found = Vec::new();
        for capture in &self.draft.request.captures {
            match captures::extract(capture, raw) {
                Ok(Some(text)) => found.push((capture, self.scope.captured(capture, Some(text), Some(issuer.into())))),
                Ok(None) => {
                    warnings.push(format!("`{}` was not captured: the response has no such value.", capture.variable))
                }
                Err(cause) => warnings.push(format!("`{}` was not captured. {}", capture.variable, cause.message)),
            }
        }
        // Whatever redaction would change is a secret too, under any name and by any path.
        let so_far: Vec<_> = found.iter().map(|(_, captured)| captured.clone()).collect();
        let redacted = raw.redacted(&self.redactor(raw, &so_far)?);
        for (capture, captured) in &mut found {
            captured.secret = captured.secret || captures::extract(capture, &redacted).ok().flatten() != captured.text;
        }
        Ok(found.into_iter().map(|(_, captured)| captured).collect())
    }

    fn redactor(&self, raw: &Answer, captured: &[Captured]) -> Result<Redactor> {
        let new = captured.iter().filter(|each| each.secret).map(|each| SecretUse {
            name: each.variable.clone(),
            value: each.text.clone().unwrap_or_default(),
            issuer: each.issuer.clone(),
            derived: false,
        });
        // Sessions are often repeated in the body. They rotate, so they go among the values that age out first.
        let sessions =
            raw.cookie_values().filter(|(_, value)| SESSION_LENGTH.contains(&value.len())).take(MAX_SESSIONS);
        let sessions = sessions.map(|(name, value)| SecretUse {
            name: name.into(),
            value: value.into(),
            issuer: None,
            derived: true,
        });
        self.scope.redactor(&self.request.secrets.iter().cloned().chain(new).chain(sessions).collect::<Vec<_>>())
    }

    fn request_side(&self, redactor: &Redactor) -> (Record, Messages) {
        let outgoing = &self.request.outgoing;
        let record = Record {
            workspace: self.scope.key().folder,
            environment: self.scope.slug().map(str::to_owned),
            sender: self.sender.name(),
            path: self.draft.path.clone(),
            started_ms: self.started_ms,
            method: redactor.text(&outgoing.method),
            url: redactor.text(outgoing.url.as_str()),
            subject: self.request.mcp.as_ref().map(|mcp| redactor.text(mcp.call.subject.name())),
            ..Record::default()
        };
        let messages = Messages {
            request_headers: redact_headers(&outgoing.headers, redactor),
            request_body: outgoing.shown_body().map(|body| shorten(&redactor.text(&body), MAX_STORED_REQUEST_BODY)),
            response_headers: Vec::new(),
        };
        (record, messages)
    }
}

pub(crate) fn missing_from_history(cause: &Error) -> String {
    format!("This exchange is missing from history. {cause}")
}
