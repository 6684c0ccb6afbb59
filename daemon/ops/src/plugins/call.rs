//! An agent's call of a plugin's tool.

use echolot_mcp_client::ServerRequestHandler;
use echolot_pipeline::{McpCaller, Plugin, refuse_itself};
use echolot_proto::Result;
use echolot_proto::inspect::call::{Answers, Argument, Subject};
use echolot_proto::text::literal_template;
use echolot_redact::is_mask;
use echolot_request::{Draft, DraftProtocol, Scope};
use serde_json::{Map, Value};

use crate::context::Context;
use crate::refusals::refuse_dead_mask;

/// Calls a plugin's tool through the gate. `handler` gets what the server asks meanwhile.
pub async fn call_plugin(
    context: &Context,
    server: &str,
    tool: &str,
    arguments: &Map<String, Value>,
    handler: &impl ServerRequestHandler,
) -> Result<PluginAnswer> {
    let scope = &context.sending_scope(None, &[])?;
    let pipeline = &context.pipeline(scope);
    let plugin = Plugin::named(&pipeline.servers, &scope.workspace, server)?;
    let draft = &draft_plugin_call(&plugin, scope, tool, arguments, literal_argument)?;
    let caller = McpCaller { pipeline, scope, draft, answers: &Answers::Ask, handler };
    let called = caller.run(None, |_| Ok(())).await?;
    let masked = if called.sent.redactor.is_some() { Some(called.masked_answer()?) } else { None };
    let result = match (called.outcome.answer, masked) {
        (Ok(raw), Some(masked)) => Ok(with_binary_data_of(raw, masked)),
        (Ok(raw), None) => Ok(raw),
        (Err(failure), _) => Err(failure.into()),
    };
    Ok(PluginAnswer { handle: called.sent.exchange.handle, result })
}

/// Puts each block's Base64 data back as it came, unless all of it is hidden. A mask inside would only spoil it, and the
/// exit lets it pass whole or not at all.
fn with_binary_data_of(mut raw: Value, mut masked: Value) -> Value {
    let block_count = raw["content"].as_array().map_or(0, Vec::len);
    for (index, place) in (0..block_count).flat_map(|index| [(index, "data"), (index, "resource/blob")]) {
        let pointer = format!("/content/{index}/{place}");
        if let Some(data) = masked.pointer_mut(&pointer).filter(|data| data.as_str().is_some_and(|text| !is_mask(text)))
            && let Some(raw_data) = raw.pointer_mut(&pointer)
        {
            *data = raw_data.take();
        }
    }
    masked
}

/// What came of the call of a plugin's tool.
pub struct PluginAnswer {
    /// The handle of the exchange in history.
    pub handle: Option<String>,
    /// The tool's result, masked but for its binary data, or the server's error.
    pub result: Result<Value>,
}

/// Makes a template in which nothing is a variable, so that an agent's argument cannot bring in a secret.
fn literal_argument(json: &str) -> Result<String> {
    refuse_dead_mask([json])?;
    Ok(literal_template(json))
}

/// Drafts the call of a plugin's tool. `template_of` makes a template of an argument's JSON.
pub fn draft_plugin_call(
    plugin: &Plugin,
    scope: &Scope,
    tool: &str,
    arguments: &Map<String, Value>,
    mut template_of: impl FnMut(&str) -> Result<String>,
) -> Result<Draft> {
    refuse_itself(&scope.workspace, &plugin.server)?;
    let mut draft = plugin.draft(Subject::Tool(literal_template(tool)));
    let mut named = Vec::new();
    for (name, value) in arguments {
        let template = template_of(&value.to_string())?;
        named.push((name.clone(), Argument::Json(template)));
    }
    if let DraftProtocol::Mcp(mcp) = &mut draft.protocol {
        mcp.named = named;
    }
    Ok(draft)
}
