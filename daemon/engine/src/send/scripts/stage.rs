//! Runs the scripts of one send in order, and holds what they leave behind.

use std::sync::Mutex;

use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_redact::names::{holds_credential, is_credential_field, is_credential_header, split_scheme};
use echolot_script::{Limits, Outcome, Scene, Script, Session};
use echolot_workspace::model::{Request, Upload};
use echolot_workspace::template::SecretUse;
use serde_json::json;

use super::files::is_requests_own;
use super::report::Report;
use super::traces::{Traces, used_by};
use super::{host, request};
use crate::captures::{Captured, Captures};
use crate::gate::Sender;
use crate::scope::Scope;
use crate::send::{Answer, Arrival, Draft};
use crate::{Engine, lock};

pub(super) struct Stage<'a> {
    pub engine: &'a Engine,
    pub sender: Sender<'a>,
    pub scope: &'a mut Scope,
    pub draft: &'a Draft,
    /// `None` while a script runs in it.
    session: Option<Session>,
    pub traces: Traces,
    pub report: Report,
    /// What was set or captured, in order.
    pub changes: Vec<Captured>,
    /// The request's response, and the URL that gave it.
    pub answer: Option<(Answer, url::Url)>,
    /// The origin of the latest response that a script has seen.
    pub issuer: Option<String>,
    /// Scripts' own requests. They are recorded late, since a script may yet keep a token from one.
    pub unrecorded: Vec<(Arrival, Draft)>,
    /// Set once a person has denied a script's request, which is then not asked about again and again.
    pub denial: Option<Error>,
}

impl<'a> Stage<'a> {
    pub fn new(engine: &'a Engine, sender: Sender<'a>, scope: &'a mut Scope, draft: &'a Draft) -> Self {
        let (session, traces, report, changes, answer, issuer, unrecorded, denial) = Default::default();
        Self { engine, sender, scope, draft, session, traces, report, changes, answer, issuer, unrecorded, denial }
    }

    /// Returns the request that is to be sent.
    pub async fn run_pre_scripts(&mut self) -> Result<Draft> {
        let (written, mut draft) = (self.draft, self.draft.clone());
        for script in &written.scripts.pre {
            let scene = self.scene("prerequest", request::as_written(&draft.request));
            let outcome = self.run(script, &scene).await?;
            if let Some(denial) = self.denial.take() {
                return Err(denial);
            }
            if let Some(stop) = &outcome.stop {
                return Err(self.not_sent(script, stop));
            }
            if outcome.skips_request {
                return Err(Error::new(Code::Skipped, format!("{} skipped this request.", script.file)));
            }
            let Some(left) = outcome.request else { continue };
            let before = draft.request.clone();
            request::change(&mut draft, left, is_requests_own(script))
                .map_err(|error| Error { message: format!("{}: {}", script.file, error.message), ..error })?;
            self.account_for(&mut draft, &before, script);
        }
        draft.scripts.secrets.extend_from_slice(self.traces.read());
        Ok(draft)
    }

    /// A test script that fails is a failed check, and the others still run.
    pub async fn run_test_scripts(&mut self, arrival: &Arrival) {
        self.scope.captures.keep(&arrival.captured);
        self.changes.extend(arrival.captured.iter().cloned());
        let scripts = &self.draft.scripts.test;
        if scripts.is_empty() || arrival.stopped.is_some() {
            return;
        }
        self.traces.note_shown(arrival.request.secrets.iter().cloned());
        self.answer = Some((arrival.raw.clone(), arrival.last.outgoing.url.clone()));
        let mut scene = self.scene("test", request::as_sent(&arrival.request.outgoing));
        scene.response = Some(self.show(arrival));
        for script in scripts {
            match self.run(script, &scene).await {
                Ok(Outcome { stop: None, .. }) => {}
                Ok(Outcome { stop: Some(stop), .. }) => self.add_failure(script, &stop.to_string(), stop.at.as_ref()),
                Err(error) => self.add_failure(script, &error.message, None),
            }
        }
    }

    async fn run(&mut self, script: &Script, scene: &Scene) -> Result<Outcome> {
        let mut session = self.session.take().unwrap_or_else(|| Session::new(Limits::DEFAULT));
        let (cancel, mut host) = (self.sender.cancellation(), host::Running { stage: self, script });
        let outcome = cancel.run_until_cancelled(session.run(script, scene, &mut host)).await;
        self.session = Some(session);
        let mut outcome = outcome.ok_or_else(|| Error::new(Code::Cancelled, "The call was cancelled."))??;
        self.add_output(script, &outcome);
        self.scope.cues.next = outcome.next.take().or(self.scope.cues.next.take());
        Ok(outcome)
    }

    fn scene(&self, event: &str, request: echolot_script::Request) -> Scene {
        let (scope, draft) = (&self.scope, self.draft);
        let folders = draft.folders.iter().skip(1).map(|folder| {
            let slug = folder.value.directory.rsplit('/').next().unwrap_or_default();
            folder.value.name.clone().unwrap_or_else(|| slug.to_owned())
        });
        Scene {
            info: json!({
                "eventName": event,
                "iteration": scope.cues.iteration,
                "iterationCount": scope.cues.iterations.max(1),
                "requestName": draft.request.name,
                "requestId": draft.path,
            }),
            location: folders.chain([draft.request.name.clone()]).collect(),
            environment: scope.environment.as_ref().map(|environment| environment.name.clone()),
            request,
            response: None,
            may_eval: self.sender.is_person(),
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
        for (arrival, draft) in std::mem::take(&mut self.unrecorded) {
            match arrival.record(self.engine, self.sender, self.scope, &draft) {
                Ok(sent) => self.report.warnings.extend(sent.exchange.warnings),
                Err(error) => self.report.warnings.push(format!("A script's request failed. {error}")),
            }
        }
    }

    /// What scripts set is kept also when their request fails.
    pub fn keep(&mut self, kept: &Mutex<Captures>) {
        self.scope.cues.renewed.extend(self.changes.iter().map(|it| it.variable.clone()));
        self.changes.retain(Captured::is_lasting);
        lock(kept).keep(&self.changes);
        if let Sender::Agent(call) = self.sender
            && !self.changes.is_empty()
        {
            call.agent.keep_captures();
        }
    }
}
