//! One request from its templates to its checked and recorded answer.

mod address;
mod answer;
mod auth;
pub(crate) mod bearer;
mod changes;
mod curl;
mod digest;
mod draft;
mod examples;
pub(crate) mod graphql;
mod journey;
pub(crate) mod mcp;
mod network;
mod prepare;
mod record;
mod redirect;
pub(crate) mod scripts;
mod stand_in;
mod tokens;
mod upload;

use std::sync::Mutex;

use echolot_proto::send::Exchange;
use echolot_proto::{Code, Error, Result};

pub(crate) use address::{origin, origin_of, readable_url};
pub(crate) use answer::{Answer, Content};
pub(crate) use bearer::Bearer;
pub(crate) use curl::curl;
pub(crate) use draft::{Draft, Shown};
pub use draft::{Overrides, Target};
pub(crate) use examples::{ExampleUse, unused_sentence};
pub(crate) use network::network;
pub(crate) use prepare::Prepared;
pub(crate) use record::missing_from_history;
pub(crate) use stand_in::Credentials;
pub(crate) use tokens::{SIGN_IN_REQUIRED, Tokens};

use crate::captures::{Captured, Captures};
use crate::gate::{Permit, Sender};
use crate::scope::Scope;
use crate::{Engine, blocking, blocking_if_large, checks, lock};
use journey::{Journey, travel};
use record::{Arrival, Recorder};

pub(crate) struct Sent {
    pub exchange: Exchange,
    /// As it came for a person, and redacted for an agent.
    pub body: Content,
    pub captured: Vec<Captured>,
    /// As it came and as history has it, for a flow to seal the difference.
    pub raw: Answer,
    pub masked: Answer,
    /// The origin that answered.
    pub issuer: String,
    /// One of its scripts has asserted something about the status.
    pub script_checks_status: bool,
}

/// Runs `draft`'s scripts, sends it and follows its redirects, each through the gate. What it captures, and what its
/// scripts set, goes into `scope` and `kept`.
pub(crate) async fn send(
    engine: &Engine,
    sender: Sender<'_>,
    scope: &mut Scope,
    draft: &Draft,
    kept: &Mutex<Captures>,
) -> Result<Sent> {
    (scope.cues.next, scope.cues.may_have_changed_data) = (None, false);
    scope.cues.renewed.clear();
    let mut sent = if draft.scripts.is_empty() {
        send_without_scripts(engine, sender, scope, draft, kept).await?
    } else {
        Box::pin(scripts::send(engine, sender, scope, draft, kept)).await?
    };
    let unexpected = blocking_if_large(sent.raw.size, || checks::unexpected_failure(draft, &sent));
    sent.exchange.checks.extend(unexpected);
    Ok(sent)
}

/// The variables that a send which has ended should have given a new value, and did not.
pub(crate) fn unrenewed<'a>(scope: &Scope, draft: &'a Draft, sent: &Result<Sent>) -> Vec<&'a str> {
    let has_failed = match sent {
        // A script that skips its request has judged that the values at hand will do.
        Err(error) if error.code == Code::Skipped => return Vec::new(),
        Err(_) => true,
        Ok(sent) => !sent.exchange.passed(),
    };
    let mut expected: Vec<_> = draft.request.captures.iter().map(|capture| capture.variable.as_str()).collect();
    if has_failed {
        expected.extend(draft.scripts.set_by_own_tests());
    }
    expected.retain(|name| !scope.cues.renewed.contains(*name));
    expected
}

/// Keeps later commands from changing data by a value that this send failed to renew.
pub(crate) fn mark_outdated(scope: &Scope, draft: &Draft, sent: &Result<Sent>, kept: &Mutex<Captures>) {
    let Some(path) = &draft.path else { return };
    let mut kept = lock(kept);
    let outdated = kept.as_outdated(&unrenewed(scope, draft, sent), scope.slug(), path);
    kept.keep(&outdated);
}

async fn send_without_scripts(
    engine: &Engine,
    sender: Sender<'_>,
    scope: &mut Scope,
    draft: &Draft,
    kept: &Mutex<Captures>,
) -> Result<Sent> {
    let arrival = deliver(engine, sender, scope, draft).await?;
    let captured = arrival.captured.clone();
    let sent = arrival.record(engine, sender, scope, draft);
    scope.captures.keep(&captured);
    scope.cues.renewed.extend(captured.iter().map(|it| it.variable.clone()));
    lock(kept).keep(&captured);
    sent
}

/// Gets the answer to `draft` as it stands. The caller records it.
async fn deliver(engine: &Engine, sender: Sender<'_>, scope: &Scope, draft: &Draft) -> Result<Arrival> {
    if draft.mcp.is_some() {
        return mcp::deliver(engine, sender, scope, draft).await;
    }
    let mut first = draft.prepare(scope)?;
    first.add_cookies(scope, draft)?;
    let permit = sender.permit_send(engine, scope, draft, &first, None).await?;
    let token = get_token(engine, &permit, scope, draft, &mut first).await?;
    let recorder = Recorder::start(engine, sender, scope, draft, &first);
    let journey = match travel(engine, sender, scope, draft, &first, permit).await {
        Ok(journey) => journey,
        Err(error) => return Err(blocking(|| recorder.failed(error))),
    };
    let is_refused = journey.response.status == 401 && journey.last.outgoing.header("authorization").is_some();
    let mut arrival = blocking_if_large(journey.response.body.size(), || recorder.answered(journey, None))?;
    if let Some((tokens, token)) = token.filter(|_| is_refused) {
        arrival.warnings.push(tokens.after_refusal(&token).await);
    }
    Ok(arrival)
}

/// Gives a request with `oauth2` auth its token, and returns that with where it came from.
async fn get_token(
    engine: &Engine,
    permit: &Permit,
    scope: &Scope,
    draft: &Draft,
    request: &mut Prepared,
) -> Result<Option<(Tokens, String)>> {
    let Some(bearer) = request.bearer.clone() else { return Ok(None) };
    let courier = permit.courier(engine, scope, &request.outgoing.url, &draft.request.settings, |_| {});
    let tokens = Tokens::new(bearer, courier);
    let token = permit.cancellation().run_until_cancelled(tokens.required()).await;
    let token = token.ok_or_else(|| Error::new(Code::Cancelled, "The call was cancelled."))??;
    request.fill_token(&token);
    Ok(Some((tokens, token)))
}
