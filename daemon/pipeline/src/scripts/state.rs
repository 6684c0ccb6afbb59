//! What the scripts of one send have done so far.

use std::sync::Mutex;

use echolot_common::blocking;
use echolot_proto::send::{Check, ConsoleLine, Pair};
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result, lock};
use echolot_query::text;
use echolot_redact::names::{holds_credential, is_credential_field, is_credential_header, split_scheme};
use echolot_request::{Captured, Captures, Draft, Scope, used_by};
use echolot_script::{Script, ScriptResponse, ScriptSession};
use echolot_workspace::model::Request;
use echolot_workspace::template::SecretUse;
use url::Url;

use super::traces::SecretTraces;
use crate::pipeline::Pipeline;
use crate::record::RawResponse;
use crate::response::ResponseView;

/// The size in bytes of the largest body that a script can read.
pub const MAX_SCRIPT_BODY: u64 = 16_000_000;

/// The state that the scripts of one send share.
pub struct ScriptSendState<'a> {
    pub pipeline: &'a mut Pipeline,
    pub scope: &'a mut Scope,
    /// The request as it was before any script changed it.
    pub draft: &'a Draft,
    /// The sandbox that the scripts share. It is `None` before the first script, and while one runs in it.
    pub session: Option<ScriptSession>,
    pub traces: SecretTraces,
    pub report: ScriptReport,
    /// The variables that were set or captured, in order.
    pub changes: Vec<Captured>,
    /// The request's response, once test scripts run.
    pub response: Option<TestedResponse>,
    /// The origin of the latest response that a script has seen.
    pub issuer: Option<String>,
    /// Scripts' own requests. They are recorded late, since a script may yet keep a token from one.
    pub unrecorded: Vec<(RawResponse, Draft)>,
    /// A person's denial of a script's request. Later requests fail with it, so that nobody is asked again and again.
    pub denial: Option<Error>,
}

/// The unmasked response that test scripts look at.
#[derive(Clone)]
pub struct TestedResponse {
    pub raw: ResponseView,
    /// The URL that gave the response, after any redirects.
    pub url: Url,
}

/// What the scripts have to say. Nothing in it is masked until the end, when every secret of the send is known.
#[derive(Default)]
pub struct ScriptReport {
    pub checks: Vec<Check>,
    pub console: Vec<ConsoleLine>,
    pub warnings: Vec<String>,
    /// Whether a script has asserted something about the status.
    pub checks_status: bool,
}

impl<'a> ScriptSendState<'a> {
    pub fn new(pipeline: &'a mut Pipeline, scope: &'a mut Scope, draft: &'a Draft) -> Self {
        Self {
            pipeline,
            scope,
            draft,
            session: None,
            traces: SecretTraces::default(),
            report: ScriptReport::default(),
            changes: Vec::new(),
            response: None,
            issuer: None,
            unrecorded: Vec::new(),
            denial: None,
        }
    }

    /// Notes in `draft` the secrets in what `script` has added to a request that was `before`.
    pub fn note_added_secrets(&self, draft: &mut Draft, before: &Request, script: &Script) {
        let is_added = |text: &str| before.templates().all(|old| old != text);
        let added = draft.request.templates().filter(|text| is_added(text));
        draft.scripts.secrets.extend(self.traces.carried_by(added, script));

        // Whatever serves as a credential is a secret. One with a template is left to rendering.
        for credential in credentials_in(&draft.request) {
            if credential.value.contains("{{") || !is_added(&credential.value) {
                continue;
            }
            let (_, value) = split_scheme(credential.value.trim());
            if holds_credential(&credential.name, value) && self.traces.within(value).is_empty() {
                let name = used_by(&credential.name, script);
                draft.scripts.secrets.push(SecretUse { name, value: value.to_owned(), issuer: None, derived: true });
            }
            draft.scripts.credentials.push(credential.value);
        }
    }

    /// Masks and stores the requests that scripts have sent since the last call of this.
    pub fn record_script_requests(&mut self) {
        for (response, draft) in std::mem::take(&mut self.unrecorded) {
            match response.record(self.pipeline, self.scope, &draft) {
                Ok(sent) => self.report.warnings.extend(sent.exchange.warnings),
                Err(error) => self.report.warnings.push(format!("A script's request failed. {error}")),
            }
        }
    }

    /// Notes all changed variables as renewed, and adds those that outlast the send to `kept_captures`.
    pub fn keep_changes(&mut self, kept_captures: &Mutex<Captures>) {
        self.pipeline.script_state.renewed.extend(self.changes.iter().map(|change| change.variable.clone()));
        self.changes.retain(Captured::outlives_run);
        lock(kept_captures).keep(&self.changes);
    }

    /// A response for a script, without its body. Scripts see it unmasked, since they keep tokens from it.
    pub fn show_response(&mut self, response: &RawResponse) -> ScriptResponse {
        let raw = &response.raw;
        let issuer = response.last_hop.origin();
        self.traces.note_headers(raw, &issuer, &self.scope.known_redactor());
        self.issuer = Some(issuer);
        ScriptResponse {
            code: raw.status(),
            status: raw.reason().to_owned(),
            headers: raw.headers().to_vec(),
            time: raw.time_ms,
            size: raw.size,
            body: None,
        }
    }

    /// The unmasked body of a response from the origin `issuer`, for a script. The secrets in it are traced.
    pub fn read_body(&mut self, response: &ResponseView, issuer: &str) -> Result<String> {
        if response.size > MAX_SCRIPT_BODY {
            let message = format!("The body is larger than the {} that a script can read", bytes(MAX_SCRIPT_BODY));
            return Err(Error::new(Code::Limit, message).hint("Check it with [[assertions]]"));
        }
        blocking(|| {
            let body = text::page(&response.body, 0, usize::MAX / 2)?.text;
            self.traces.note_body(&body, issuer, &self.scope.known_redactor());
            Ok(body)
        })
    }
}

/// The headers and form parts of `request` that have the name of a credential.
fn credentials_in(request: &Request) -> Vec<Pair> {
    let headers = request.headers.iter().filter(|header| is_credential_header(&header.name));
    let mut credentials: Vec<_> = headers.cloned().collect();
    if let Some(upload) = &request.upload {
        for part in upload.parts() {
            if is_credential_field(&part.name) {
                credentials.push(Pair::new(&part.name, &part.value));
            }
        }
    }
    credentials
}
