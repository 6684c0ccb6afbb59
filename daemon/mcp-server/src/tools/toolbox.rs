//! Offers Echolot's own tools to `ops`, which lists them in the catalogue and lets flows call them.

use std::sync::Arc;

use echolot_ops::catalogue::Capability;
use echolot_ops::{Context, Toolbox};
use echolot_proto::policy::Action;
use echolot_proto::{Code, Error, Result};
use futures_util::future::BoxFuture;
use serde_json::Value;

use super::callee::{ToolCallee, missing_tool_error};
use super::own_tool::OwnTool;
use super::{TOOLS, find_by_name};
use crate::calls::ToolContext;
use crate::exit::Exit;

/// Echolot's own tools as a [`Toolbox`]. The host passes this to `ops`, which cannot import the crate above it.
pub struct OwnToolbox;

impl Toolbox for OwnToolbox {
    fn capabilities(&self) -> Vec<Capability> {
        TOOLS.iter().map(OwnTool::capability).collect()
    }

    fn serves_flows(&self, name: &str) -> bool {
        find_by_name(name).is_some_and(OwnTool::serves_flows)
    }

    fn actions(&self, name: &str) -> &'static [Action] {
        find_by_name(name).map_or(&[], |tool| tool.actions)
    }

    fn invoke<'a>(&self, context: &'a Context, name: &str, arguments: Value) -> BoxFuture<'a, Result<Value>> {
        let tool = find_by_name(name);
        Box::pin(async move {
            let tool = tool.ok_or_else(missing_tool_error)?;
            call_for_flow(context, tool, arguments).await
        })
    }
}

/// Calls a tool as a part of a flow's context. The flow gets the result as an agent would: redacted and cut to size.
async fn call_for_flow(flow_context: &Context, tool: &'static OwnTool, arguments: Value) -> Result<Value> {
    // No client reads the notes of such a call, so their queue is closed at once.
    let (context, _) = ToolContext::new(flow_context.part(tool.actions), None, Arc::default());
    let reply = ToolCallee::Own(tool).call(&context, arguments).await?;
    let reply = Exit::to_flow(flow_context.redactor()).reply(Ok(reply));
    if reply.is_error {
        return Err(Error::new(Code::Server, format!("{} failed: {}", tool.name, reply.value)));
    }
    Ok(reply.value)
}
