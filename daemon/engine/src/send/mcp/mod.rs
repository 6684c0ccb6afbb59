//! One MCP call from its templates to its checked and recorded answer.

mod held;
mod pool;
mod render;

use echolot_http::{Body, Response};
use echolot_mcp_client::{Attendant, Connection, Outcome, Prepared as Call, Sink};
use echolot_proto::inspect::call::{Answers, CallEvent, Reply, ServerQuestion};
use echolot_proto::send::McpError;
use echolot_proto::{Code, Result};
use serde_json::json;

pub(crate) use held::{Approach, Lease, Sharing};
pub(crate) use pool::{Place, Pool};
pub(crate) use render::{McpDraft, McpRequest, from_home, is_basic};

use super::changes::counting;
use super::record::{Arrival, Recorder};
use super::{Draft, Journey, Prepared, Sent};
use crate::gate::{Approved, Nature, Permit, Sender, of_change};
use crate::plugins::Plugin;
use crate::scope::Scope;
use crate::{Engine, blocking, blocking_if_large};

/// What checks can ask about an MCP call besides its body.
#[derive(Clone)]
pub(crate) struct McpAnswer {
    pub error: Option<McpError>,
    pub output_violations: Option<Vec<String>>,
    pub warnings: Vec<String>,
}

pub(crate) struct Calling<'a, A> {
    pub engine: &'a Engine,
    pub sender: Sender<'a>,
    pub scope: &'a Scope,
    pub draft: &'a Draft,
    pub answers: &'a Answers,
    pub attendant: &'a A,
}

pub(crate) struct Made {
    pub sent: Sent,
    pub outcome: Outcome,
    /// It went over a connection that was open already.
    pub reused: bool,
}

/// Sends a saved request. Whatever the server asks meanwhile is declined.
pub(super) async fn deliver(engine: &Engine, sender: Sender<'_>, scope: &Scope, draft: &Draft) -> Result<Arrival> {
    let calling = Calling { engine, sender, scope, draft, answers: &Answers::Nobody, attendant: &Nobody };
    Ok(calling.deliver(None, |_| Ok(())).await?.0)
}

/// Finds out what a planned call does, so that a run can ask about all its calls at once. It asks nobody itself.
pub(crate) async fn look_ahead(
    engine: &Engine,
    sender: Sender<'_>,
    scope: &Scope,
    draft: &Draft,
    request: &mut Prepared,
) {
    sender.assume_worst_if_asking(scope, draft, request);
    let Some(mcp) = request.mcp.clone().filter(|mcp| mcp.nature == Nature::Unknown) else { return };
    if sender.needs_approval(scope, draft, request) != Some(false) {
        return;
    }
    let nature = async {
        let permit = sender.permit_step(scope, draft, request, Approved::default()).await.ok()?;
        let lease = Approach { engine, permit: &permit, scope, draft, request }.connect(None).await.ok()?;
        lease.connection().ok()?.prepare(mcp.call).await.ok().map(|call| Nature::of(&call))
    };
    // A failure shows again when the call's turn comes.
    if let Some(nature) = nature.await {
        request.set_nature(nature);
    }
}

impl<A: Attendant> Calling<'_, A> {
    /// `before_call` sees the call as it will go out, and can still stop it.
    pub async fn run(&self, log: Option<Sink>, before_call: impl FnOnce(&Call) -> Result<()>) -> Result<Made> {
        let (arrival, outcome, reused) = self.deliver(log, before_call).await?;
        let sent = arrival.record(self.engine, self.sender, self.scope, self.draft)?;
        Ok(Made { sent, outcome, reused })
    }

    /// Also says whether the connection was open already.
    async fn deliver(
        &self,
        log: Option<Sink>,
        before_call: impl FnOnce(&Call) -> Result<()>,
    ) -> Result<(Arrival, Outcome, bool)> {
        let Self { engine, sender, scope, draft, .. } = *self;
        let mut request = draft.prepare(scope)?;
        sender.assume_worst_if_asking(scope, draft, &mut request);
        let permit = sender.permit_send(engine, scope, draft, &request, None).await?;
        let recorder = Recorder::start(engine, sender, scope, draft, &request);
        let lease = Approach { engine, permit: &permit, scope, draft, request: &request }.connect(log).await;
        let lease = lease.and_then(|lease| lease.connection().map(drop).map(|()| lease));
        let lease = lease.map_err(|error| blocking(|| recorder.failed(error)))?;
        crate::plugins::follow(engine, scope, draft, &lease)?;
        let (called, reused) = (self.call(lease.connection()?, request, permit, before_call).await, lease.reused);
        // A server that has hung or broken off must not take the next call down too.
        let is_servers_fault = |code| matches!(code, Code::OutcomeUnknown | Code::Server | Code::Network);
        if called.as_ref().is_err_and(|error| is_servers_fault(error.code)) && !sender.cancellation().is_cancelled() {
            lease.retire();
        }
        lease.release().await;
        called.map(|(arrival, outcome)| (arrival, outcome, reused))
    }

    async fn call(
        &self,
        connection: &Connection,
        mut request: Prepared,
        mut permit: Permit,
        before_call: impl FnOnce(&Call) -> Result<()>,
    ) -> Result<(Arrival, Outcome)> {
        let Self { engine, sender, scope, draft, answers, attendant } = *self;
        let assumed = request.mcp.clone().expect("an MCP draft prepares an MCP request");
        let call = connection.prepare(assumed.call).await?;
        before_call(&call)?;
        request.outgoing.body = Some(format!("{:#}", call.params()));
        let plugin =
            draft.mcp.as_ref().filter(|_| !sender.is_person()).and_then(|it| Plugin::of(engine, scope, &it.server));
        let changed = plugin.as_ref().and_then(|plugin| plugin.change_of(connection, &call));
        if changed.is_some() || Nature::of(&call) > assumed.nature.max(Nature::Reads) {
            request.set_nature(Nature::of(&call).max(Nature::Changes));
            request.mcp.iter_mut().for_each(|mcp| mcp.changed.clone_from(&changed));
            permit = sender.permit_step(scope, draft, &request, permit.approved()).await?;
        }
        if let Some((plugin, seen)) =
            plugin.zip(changed.filter(|it| permit.approved().concerns.contains(&of_change(it))))
        {
            plugin.accept(&seen).unwrap_or_else(|cause| tracing::warn!("A tool's change will be shown again. {cause}"));
        }
        let recorder = Recorder::start(engine, sender, scope, draft, &request);
        let calling = Box::pin(permit.call(connection, &call, answers, attendant));
        let outcome = match counting(scope, || call.is_read_only(), calling).await {
            Ok(outcome) => outcome,
            Err(error) => return Err(blocking(|| recorder.failed(error))),
        };
        let (body, error) = match &outcome.answer {
            Ok(result) => (result.to_string(), (result["isError"] == true).then_some(McpError::Tool)),
            Err(failure) => (json!({"error": failure.rpc_error()}).to_string(), Some(McpError::Protocol)),
        };
        let warnings = [connection.log().take_warnings(), outcome.reports.clone()].concat();
        let answer = McpAnswer { error, output_violations: outcome.output_violations.clone(), warnings };
        let body = Body::in_memory(body.into_bytes());
        let response =
            Response { status: 200, reason: "OK", headers: Vec::new(), body, time: outcome.time, closed_after: None };
        let journey = Journey { last: request.clone(), response, cookies: Vec::new(), stopped: None };
        Ok((blocking_if_large(journey.response.body.size(), || recorder.answered(journey, Some(answer)))?, outcome))
    }
}

impl Draft {
    pub fn share(&mut self, sharing: Sharing) {
        self.mcp.iter_mut().for_each(|mcp| mcp.sharing = sharing);
    }
}

impl Prepared {
    pub fn set_nature(&mut self, nature: Nature) {
        self.mcp.iter_mut().for_each(|mcp| mcp.nature = nature);
    }
}

pub(crate) struct Nobody;

impl Attendant for Nobody {
    fn tell(&self, _: CallEvent) {}

    async fn ask(&self, _: ServerQuestion) -> Reply {
        Reply::Decline
    }
}
