//! What the scripts of one send have done so far.

use echolot_workspace::model::Request;
use std::sync::Mutex;

use echolot_common::blocking;
use echolot_proto::send::{Check, ConsoleLine, Pair};
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result, lock};
use echolot_query::text;
use echolot_redact::names::{holds_credential, is_credential_field, is_credential_header, split_scheme};
use echolot_request::{Captured, Captures, Draft, Scope, used_by};
use echolot_script::{Script, ScriptResponse, ScriptSession};
use echolot_workspace::model::Upload;
use echolot_workspace::template::SecretUse;

use super::traces::Traces;
use crate::pipeline::Pipeline;
use crate::record::RawResponse;
use crate::response::ResponseView;

/// Of a response that a script reads.
pub const MAX_BODY: u64 = 16_000_000;

pub struct ScriptStage<'a> {
    pub pipeline: &'a mut Pipeline,
    pub scope: &'a mut Scope,
    pub draft: &'a Draft,
    /// `None` while a script runs in it.
    pub session: Option<ScriptSession>,
    pub traces: Traces,
    pub report: ScriptReport,
    /// What was set or captured, in order.
    pub changes: Vec<Captured>,
    /// The request's response, and the URL that gave it.
    pub answer: Option<(ResponseView, url::Url)>,
    /// The origin of the latest response that a script has seen.
    pub issuer: Option<String>,
    /// Scripts' own requests. They are recorded late, since a script may yet keep a token from one.
    pub unrecorded: Vec<(RawResponse, Draft)>,
    /// Set once a person has denied a script's request, which is then not asked about again and again.
    pub denial: Option<Error>,
}

/// Nothing in it is masked until the end, when every secret of the send is known.
#[derive(Default)]
pub struct ScriptReport {
    pub checks: Vec<Check>,
    pub console: Vec<ConsoleLine>,
    pub warnings: Vec<String>,
    pub checks_status: bool,
}

impl<'a> ScriptStage<'a> {
    pub fn new(pipeline: &'a mut Pipeline, scope: &'a mut Scope, draft: &'a Draft) -> Self {
        Self {
            pipeline,
            scope,
            draft,
            session: None,
            traces: Traces::default(),
            report: ScriptReport::default(),
            changes: Vec::new(),
            answer: None,
            issuer: None,
            unrecorded: Vec::new(),
            denial: None,
        }
    }

    /// Notes the secrets in what `script` has added to a request that was `before`.
    pub fn account_for(&self, draft: &mut Draft, before: &Request, script: &Script) {
        let added = draft.request.templates().filter(|text| before.templates().all(|old| old != *text));
        draft.scripts.secrets.extend(self.traces.carried_by(added, script));
        let headers = draft.request.headers.iter().filter(|it| is_credential_header(&it.name));
        let parts = draft.request.upload.iter().flat_map(Upload::parts).filter(|it| is_credential_field(&it.name));
        let credentials: Vec<_> = headers.cloned().chain(parts.map(|it| Pair::new(&it.name, &it.value))).collect();
        // Whatever serves as a credential is a secret. One with a template is left to rendering.
        for pair in credentials.into_iter().filter(|it| !it.value.contains("{{")) {
            if before.templates().any(|old| old == pair.value) {
                continue;
            }
            let value = split_scheme(pair.value.trim()).1.to_owned();
            if holds_credential(&pair.name, &value) && self.traces.within(&value).is_empty() {
                let name = used_by(&pair.name, script);
                draft.scripts.secrets.push(SecretUse { name, value, issuer: None, derived: true });
            }
            draft.scripts.credentials.push(pair.value);
        }
    }

    pub fn record_sends(&mut self) {
        for (response, draft) in std::mem::take(&mut self.unrecorded) {
            match response.record(self.pipeline, self.scope, &draft) {
                Ok(sent) => self.report.warnings.extend(sent.exchange.warnings),
                Err(error) => self.report.warnings.push(format!("A script's request failed. {error}")),
            }
        }
    }

    /// What scripts set is kept also when their request fails.
    pub fn keep(&mut self, kept: &Mutex<Captures>) {
        self.pipeline.script_state.renewed.extend(self.changes.iter().map(|it| it.variable.clone()));
        self.changes.retain(Captured::is_lasting);
        lock(kept).keep(&self.changes);
    }

    /// A response without its body. Scripts see it unmasked, since they keep tokens from it.
    pub fn show(&mut self, response: &RawResponse) -> ScriptResponse {
        let (raw, issuer) = (&response.raw, response.last.origin());
        self.traces.note_headers(raw, &issuer, &self.scope.known_redactor());
        self.issuer = Some(issuer);
        let (status, headers) = (raw.reason().to_owned(), raw.headers().to_vec());
        ScriptResponse { code: raw.status(), status, headers, time: raw.time_ms, size: raw.size, body: None }
    }

    pub fn read_body(&mut self, answer: &ResponseView, issuer: &str) -> Result<String> {
        if answer.size > MAX_BODY {
            let message = format!("The body is larger than the {} that a script can read", bytes(MAX_BODY));
            return Err(Error::new(Code::Limit, message).hint("Check it with [[assertions]]"));
        }
        blocking(|| {
            let body = text::page(&answer.body, 0, usize::MAX / 2)?.text;
            self.traces.note_body(&body, issuer, &self.scope.known_redactor());
            Ok(body)
        })
    }
}
