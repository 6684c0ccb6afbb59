//! Asks a server what a planned call would do, without making the call.

use echolot_mcp_client::RequestedCall;
use echolot_policy::{ApprovedConcerns, SendStage};
use echolot_proto::inspect::call::Subject;
use echolot_request::{Draft, PreparedRequest, Scope, ToolEffect};

use super::connect::ConnectParams;
use crate::pipeline::Pipeline;
use crate::plugin::Plugin;

/// Notes in `request` what its call does, so that a run can ask about all its calls at once.
///
/// This asks nobody itself, and so leaves a request alone if connecting would need an approval.
pub async fn look_ahead(pipeline: &Pipeline, scope: &Scope, draft: &Draft, request: &mut PreparedRequest) {
    assume_effect(pipeline, scope, draft, request);
    let call = match request.mcp() {
        Some(mcp) if mcp.effect == ToolEffect::Unknown => mcp.call.clone(),
        _ => return,
    };
    if pipeline.actor.needs_approval(scope, draft, request) != Some(false) {
        return;
    }
    if let Some(effect) = effect_of(pipeline, scope, draft, request, call).await {
        request.set_tool_effect(effect);
    }
}

/// Where even connecting needs a person, takes a tool to do what its plugin last listed, so that they are asked only
/// once. An unlisted one is taken to change data, and asks again if it turns out to be destructive.
pub fn assume_effect(pipeline: &Pipeline, scope: &Scope, draft: &Draft, request: &mut PreparedRequest) {
    let listed = || {
        let Subject::Tool(tool) = &request.mcp()?.call.subject else { return None };
        let cache = Plugin::of(&pipeline.servers, &draft.mcp()?.server)?.tool_cache();
        cache.tools.get(tool).map(ToolEffect::of_tool)
    };
    let expected = if pipeline.actor.is_person() { None } else { listed() };
    pipeline.actor.assume_effect_if_asking(scope, draft, request, expected.unwrap_or(ToolEffect::Changes));
}

/// What the server says that `call` does. A failure is left out, since it shows again when the call's turn comes.
async fn effect_of(
    pipeline: &Pipeline,
    scope: &Scope,
    draft: &Draft,
    request: &PreparedRequest,
    call: RequestedCall,
) -> Option<ToolEffect> {
    let stage = SendStage::McpStep(ApprovedConcerns::default());
    let permit = pipeline.actor.permit_send(scope, draft, request, stage).await.ok()?;
    let params = ConnectParams { pipeline, permit: &permit, scope, draft, request };
    let acquired = params.connect(None).await.ok()?;
    let connection = acquired.connection().ok()?;
    let prepared = connection.prepare(call).await.ok()?;
    Some(ToolEffect::of(&prepared))
}
