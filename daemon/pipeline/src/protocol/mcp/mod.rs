//! One MCP call from its templates to its checked and recorded answer.

pub(crate) mod connect;

use echolot_common::{blocking, blocking_if_large};
use echolot_http::ResponseBody;
use echolot_mcp_client::PreparedCall;
use echolot_mcp_client::{CallOutcome, Connection, LogSink, ServerRequestHandler};
use echolot_policy::{ApprovedConcerns, Permit, SendStage, concern_of_change};
use echolot_proto::inspect::call::{Answers, CallEvent, Reply, ServerQuestion};
use echolot_proto::send::McpError;
use echolot_proto::{Code, Result};
use echolot_request::{Draft, PreparedRequest, Protocol, Scope, Sharing, ToolEffect};
use serde_json::json;

use crate::permitted;
use crate::pipeline::Pipeline;
use crate::plugin::Plugin;
use crate::plugin::itself::refuse_by_greeting;
use crate::record::{Delivery, RawResponse, Recorder};
use crate::response::{BodyView, McpHead, ResponseHead, ResponseView};
use crate::sent::Sent;
use connect::{ConnectParams, ConnectionLease};

pub struct McpCaller<'a, A> {
    pub pipeline: &'a Pipeline,
    pub scope: &'a Scope,
    pub draft: &'a Draft,
    pub answers: &'a Answers,
    pub handler: &'a A,
}

pub struct CallResult {
    pub sent: Sent,
    pub outcome: CallOutcome,
    /// It went over a connection that was open already.
    pub reused: bool,
}

/// Sends a saved request. Whatever the server asks meanwhile is declined.
pub async fn deliver_mcp(pipeline: &Pipeline, scope: &Scope, draft: &Draft) -> Result<RawResponse> {
    let calling = McpCaller { pipeline, scope, draft, answers: &Answers::Nobody, handler: &Nobody };
    Ok(calling.deliver(None, |_| Ok(())).await?.0)
}

/// Finds out what a planned call does, so that a run can ask about all its calls at once. It asks nobody itself.
pub async fn look_ahead(pipeline: &Pipeline, scope: &Scope, draft: &Draft, request: &mut PreparedRequest) {
    pipeline.actor.assume_worst_if_asking(scope, draft, request);
    let Some(mcp) = request.mcp().cloned().filter(|mcp| mcp.effect == ToolEffect::Unknown) else { return };
    if pipeline.actor.needs_approval(scope, draft, request) != Some(false) {
        return;
    }
    let nature = async {
        let permit = pipeline
            .actor
            .permit_send(scope, draft, request, SendStage::McpStep(ApprovedConcerns::default()))
            .await
            .ok()?;
        let lease = ConnectParams { pipeline, permit: &permit, scope, draft, request }.connect(None).await.ok()?;
        lease.connection().ok()?.prepare(mcp.call).await.ok().map(|call| ToolEffect::of(&call))
    };
    // A failure shows again when the call's turn comes.
    if let Some(nature) = nature.await {
        request.set_tool_effect(nature);
    }
}

impl<A: ServerRequestHandler> McpCaller<'_, A> {
    /// `before_call` sees the call as it will go out, and can still stop it.
    pub async fn run(
        &self,
        log: Option<LogSink>,
        before_call: impl FnOnce(&PreparedCall) -> Result<()>,
    ) -> Result<CallResult> {
        let (response, outcome, reused) = self.deliver(log, before_call).await?;
        let sent = response.record(self.pipeline, self.scope, self.draft)?;
        Ok(CallResult { sent, outcome, reused })
    }

    /// Also says whether the connection was open already.
    async fn deliver(
        &self,
        log: Option<LogSink>,
        before_call: impl FnOnce(&PreparedCall) -> Result<()>,
    ) -> Result<(RawResponse, CallOutcome, bool)> {
        let Self { pipeline, scope, draft, .. } = *self;
        let mut request = draft.prepare(scope)?;
        pipeline.actor.assume_worst_if_asking(scope, draft, &mut request);
        let permit = pipeline.permit_send(scope, draft, &request).await?;
        let recorder = Recorder::start(pipeline, scope, draft, &request);
        let lease = ConnectParams { pipeline, permit: &permit, scope, draft, request: &request }.connect(log).await;
        let lease = lease.and_then(|lease| lease.connection().map(drop).map(|()| lease));
        let lease = lease.map_err(|error| blocking(|| recorder.failed(error)))?;
        follow_plugin(pipeline, scope, draft, &lease)?;
        let (called, reused) = (self.call(lease.connection()?, request, permit, before_call).await, lease.reused);
        // A server that has hung or broken off must not take the next call down too.
        let is_servers_fault = |code| matches!(code, Code::OutcomeUnknown | Code::Server | Code::Network);
        if called.as_ref().is_err_and(|error| is_servers_fault(error.code))
            && !pipeline.actor.cancellation().is_cancelled()
        {
            lease.retire();
        }
        lease.release().await;
        called.map(|(response, outcome)| (response, outcome, reused))
    }

    async fn call(
        &self,
        connection: &Connection,
        mut request: PreparedRequest,
        mut permit: Permit,
        before_call: impl FnOnce(&PreparedCall) -> Result<()>,
    ) -> Result<(RawResponse, CallOutcome)> {
        let Self { pipeline, scope, draft, answers, handler } = *self;
        let assumed = request.mcp().cloned().expect("an MCP draft prepares an MCP request");
        let call = connection.prepare(assumed.call).await?;
        before_call(&call)?;
        request.outgoing.body = Some(format!("{:#}", call.params()));
        let plugin = draft
            .mcp()
            .filter(|_| !pipeline.actor.is_person())
            .and_then(|it| Plugin::of(&pipeline.servers, &it.server));
        let changed = plugin.as_ref().and_then(|plugin| plugin.change_of(connection, &call));
        if changed.is_some() || ToolEffect::of(&call) > assumed.effect.max(ToolEffect::Reads) {
            request.set_tool_effect(ToolEffect::of(&call).max(ToolEffect::Changes));
            if let Protocol::Mcp(mcp) = &mut request.protocol {
                mcp.changed.clone_from(&changed);
            }
            permit = pipeline.actor.permit_send(scope, draft, &request, SendStage::McpStep(permit.approved())).await?;
        }
        if let Some((plugin, seen)) =
            plugin.zip(changed.filter(|it| permit.approved().concerns.contains(&concern_of_change(it))))
        {
            plugin.accept(&seen).unwrap_or_else(|cause| tracing::warn!("A tool's change will be shown again. {cause}"));
        }
        let recorder = Recorder::start(pipeline, scope, draft, &request);
        let redactor = scope.known_redactor();
        let calling = Box::pin(permitted::call(permit, connection, &call, &redactor, answers, handler));
        let outcome = match pipeline.count_change(|| call.is_read_only(), calling).await {
            Ok(outcome) => outcome,
            Err(error) => return Err(blocking(|| recorder.failed(error))),
        };
        let (body, error) = match &outcome.answer {
            Ok(result) => (result.to_string(), (result["isError"] == true).then_some(McpError::Tool)),
            Err(failure) => (json!({"error": failure.rpc_error()}).to_string(), Some(McpError::Protocol)),
        };
        let warnings = [connection.log().take_warnings(), outcome.reports.clone()].concat();
        let body = ResponseBody::in_memory(body.into_bytes());
        let raw = ResponseView {
            head: ResponseHead::Mcp(McpHead { error, output_violations: outcome.output_violations.clone() }),
            time_ms: outcome.time.as_millis() as u64,
            size: body.size(),
            body: BodyView { body, charset: None, redactor: None },
        };
        let size = raw.size;
        let delivery = Delivery { last: request.clone(), raw, warnings, stopped: None };
        Ok((blocking_if_large(size, || recorder.answered(delivery))?, outcome))
    }
}

pub struct Nobody;

impl ServerRequestHandler for Nobody {
    fn tell(&self, _: CallEvent) {}

    async fn ask(&self, _: ServerQuestion) -> Reply {
        Reply::Decline
    }
}

/// From here on, and for as long as a plugin's connection lasts, its tools are kept as it announces them.
pub fn follow_plugin(pipeline: &Pipeline, scope: &Scope, draft: &Draft, lease: &ConnectionLease) -> Result<()> {
    let kept = draft.mcp().filter(|mcp| mcp.sharing == Sharing::Keep);
    let Some(plugin) = kept.and_then(|mcp| Plugin::of(&pipeline.servers, &mcp.server)) else { return Ok(()) };
    refuse_by_greeting(&scope.workspace.root, &plugin.server, lease.connection()?).inspect_err(|_| lease.retire())?;
    if let Some(connection) = lease.follower() {
        tokio::spawn(async move { connection.follow_tools(|listing| plugin.take(&listing)).await });
    }
    Ok(())
}
