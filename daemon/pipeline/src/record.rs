//! What happens to a response, in the order that keeps secrets in: capture, redact, store, check.
//!
//! Test scripts run after the first step, between [`Recorder::answered`] and [`RawResponse::record`].

use std::io::Read;
use std::time::Instant;

use echolot_common::blocking_if_large;
use echolot_history::{Batch, Messages, Record, StoredBody};
use echolot_proto::send::{Exchange, McpError};
use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use echolot_query::BodySource;
use echolot_redact::Redactor;
use echolot_request::{Captured, Draft, PreparedRequest, SESSION_LENGTH, Scope, empty_credential, is_read};
use echolot_workspace::model::{Assertion, Target};
use echolot_workspace::template::SecretUse;

use crate::checks;
use crate::extract::extract;
use crate::pipeline::Pipeline;
use crate::response::{BodyView, ResponseView, redact_headers};
use crate::sent::Sent;

const MAX_STORED_REQUEST_BODY: usize = 256_000;
const MAX_SESSIONS: usize = 20;

pub struct Recorder<'a> {
    pipeline: &'a Pipeline,
    scope: &'a Scope,
    draft: &'a Draft,
    request: &'a PreparedRequest,
    started: Instant,
    started_ms: i64,
}

/// What a protocol has got for a request.
pub struct Delivery {
    /// The hop that was answered.
    pub last: PreparedRequest,
    pub raw: ResponseView,
    pub warnings: Vec<String>,
    /// Why its redirect or challenge was not taken up.
    pub stopped: Option<Error>,
}

/// An answer that nothing has masked or stored yet.
pub struct RawResponse {
    pub request: PreparedRequest,
    /// The hop that was answered.
    pub last: PreparedRequest,
    pub raw: ResponseView,
    pub captured: Vec<Captured>,
    pub warnings: Vec<String>,
    /// Why its redirect or challenge was not taken up.
    pub stopped: Option<Error>,
    started_ms: i64,
}

impl RawResponse {
    /// How many bytes recording it goes through. A check against a spec or a schema may read far more.
    fn weight(&self, draft: &Draft) -> u64 {
        let reads_more = |check: &Assertion| matches!(check.target, Target::Openapi | Target::Schema);
        let sent = self.request.outgoing.body.as_ref().map_or(0, String::len);
        if draft.request.assertions.iter().any(reads_more) { u64::MAX } else { self.raw.size + sent as u64 }
    }

    /// The batch that it may wait in. Only a run's own reads do: what may have changed data is stored at once.
    fn batch<'a>(&self, pipeline: &'a Pipeline, scope: &Scope, draft: &Draft) -> Option<&'a Batch> {
        let is_plain = self.request.mcp().is_none() && draft.path.is_some() && self.stopped.is_none();
        pipeline.batch.as_deref().filter(|_| is_plain && is_read(scope, draft, &self.request.outgoing))
    }

    /// Fails after recording if the request was stopped on its way.
    pub fn record(mut self, pipeline: &Pipeline, scope: &Scope, draft: &Draft) -> Result<Sent> {
        let (batch, weight) = (self.batch(pipeline, scope, draft), self.weight(draft));
        let (stopped, warnings) = (self.stopped.take(), std::mem::take(&mut self.warnings));
        let recorder =
            Recorder { started_ms: self.started_ms, ..Recorder::start(pipeline, scope, draft, &self.request) };
        let store = || recorder.store(&self, batch, warnings);
        let sent = if batch.is_some() {
            blocking_if_large(weight, store)
        } else {
            pipeline.authority().history.recording(weight, store)
        }?;
        let Some(error) = stopped else { return Ok(sent) };
        let Exchange { status, handle, .. } = sent.exchange;
        let recorded = handle.map(|handle| format!(" (handle {handle})")).unwrap_or_default();
        let what = if status == 401 { "digest challenge was not answered" } else { "redirect was not followed" };
        let message = format!("The request was sent and got a {status}{recorded}, but its {what}. {}", error.message);
        Err(Error { message, ..error })
    }
}

impl<'a> Recorder<'a> {
    pub fn start(pipeline: &'a Pipeline, scope: &'a Scope, draft: &'a Draft, request: &'a PreparedRequest) -> Self {
        let started_ms = jiff::Timestamp::now().as_millisecond();
        Self { pipeline, scope, draft, request, started: Instant::now(), started_ms }
    }

    /// Records a request that got no answer, and hands its error back.
    pub fn failed(self, error: Error) -> Error {
        tracing::debug!(code = ?error.code, "The request got no answer");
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

    /// Takes the captures from a response, before anything is masked.
    pub fn answered(self, delivery: Delivery) -> Result<RawResponse> {
        let Delivery { last, raw, mut warnings, stopped } = delivery;
        let issuer = last.origin();
        warnings.splice(..0, last.warnings.clone());
        tracing::debug!(
            status = raw.http().map(|head| head.status),
            mcp_error = raw.mcp_error().map(McpError::name),
            raw.size,
            raw.time_ms,
            "The server has answered"
        );
        if matches!(raw.status(), 400 | 401 | 403) {
            warnings.extend(empty_credential(self.request));
        }
        let captured = if !raw.reports_failure() && !self.draft.request.captures.is_empty() {
            self.capture(&raw, &issuer, &mut warnings)?
        } else {
            Vec::new()
        };
        Ok(RawResponse {
            request: self.request.clone(),
            last,
            raw,

            captured,
            warnings,
            stopped,
            started_ms: self.started_ms,
        })
    }

    fn store(&self, response: &RawResponse, batch: Option<&Batch>, mut warnings: Vec<String>) -> Result<Sent> {
        let RawResponse { raw, captured, .. } = response;
        let redactor = self.redactor(raw, captured)?;
        let mut redacted = raw.redacted(&redactor);

        let (mut record, mut messages) = self.request_side(&redactor);
        let mcp_error = raw.mcp_error();
        // A status beside an MCP error would read as a success.
        (record.status, record.mcp_error) = (mcp_error.is_none().then_some(raw.status()), mcp_error);
        (record.time_ms, record.size) = (raw.time_ms, raw.size);
        messages.response_headers = redacted.headers().to_vec();
        let stored = match batch {
            Some(batch) => batch.add(&record, &messages, redacted.body.open()),
            None => self.add_at_once(&record, &messages, redacted.body.open()),
        };
        let handle = match stored {
            Ok((handle, stored)) => {
                redacted.body = BodyView::stored(stored, None)?;
                Some(handle)
            }
            Err(cause) => {
                warnings.push(missing_from_history(&cause));
                None
            }
        };

        if self.pipeline.actor.is_person() {
            warnings.extend(self.pipeline.authority().take_database_warnings());
        }

        // An agent writes checks too, and on the raw answer they would let it guess a secret piece by piece.
        let headers = redacted.headers().to_vec();
        let seen = if self.pipeline.actor.is_person() { raw } else { &redacted };
        let checks = checks::evaluate(self.pipeline, self.scope, self.draft, seen);
        warnings.extend(checks::spec_warning(self.pipeline, self.scope, self.draft, seen));
        tracing::debug!(handle, checks = checks.len(), "The response is masked, stored and checked");
        let exchange = Exchange {
            handle,
            method: record.method,
            url: redactor.text(response.last.outgoing.url.as_str()),
            status: seen.status(),
            reason: raw.reason().to_owned(),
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
            issuer: response.last.origin(),
            script_checks_status: false,
        })
    }

    fn add_at_once(&self, record: &Record, messages: &Messages, body: impl Read) -> Result<(String, StoredBody)> {
        // What was sent earlier comes first.
        self.pipeline.batch.iter().for_each(|batch| batch.write());
        self.pipeline
            .authority()
            .history
            .add(record, messages, body)
            .inspect(|_| self.pipeline.authority().note_change())
    }

    fn capture(&self, raw: &ResponseView, issuer: &str, warnings: &mut Vec<String>) -> Result<Vec<Captured>> {
        let mut found = Vec::new();
        for capture in &self.draft.request.captures {
            match extract(capture, raw) {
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
            captured.secret = captured.secret || extract(capture, &redacted).ok().flatten() != captured.text;
        }
        Ok(found.into_iter().map(|(_, captured)| captured).collect())
    }

    fn redactor(&self, raw: &ResponseView, captured: &[Captured]) -> Result<Redactor> {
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
            workspace: self.scope.folder(),
            environment: self.scope.slug().map(str::to_owned),
            sender: self.pipeline.actor.name(),
            path: self.draft.path.clone(),
            started_ms: self.started_ms,
            method: redactor.text(&outgoing.method),
            url: redactor.text(outgoing.url.as_str()),
            subject: self.request.mcp().map(|mcp| redactor.text(mcp.call.subject.name())),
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

pub fn missing_from_history(cause: &Error) -> String {
    format!("This exchange is missing from history. {cause}")
}
