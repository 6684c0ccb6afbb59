//! A call of a plugin's tool, with its progress and its questions.

use echolot_common::short_id;
use echolot_mcp_client::ServerRequestHandler;
use echolot_ops as ops;
use echolot_ops::plugins::{PluginAnswer, PluginError};
use echolot_proto::Result;
use echolot_proto::inspect::call::{CallEvent, Reply, ServerQuestion, Subject};
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;

use crate::calls::{CallNote, CallProgress, PluginQuestion, ProgressPosition, ToolContext};
use crate::content;
use crate::exit::ToolReply;

/// Calls `tool` of the plugin `server`, and replies with the content blocks of its result.
pub(super) async fn call_plugin(
    context: &ToolContext,
    server: &str,
    tool: &str,
    arguments: &Map<String, Value>,
) -> Result<ToolReply> {
    let agent = context.agent()?;
    context.plugin_call_id.get_or_init(short_id);
    let relay = ClientRelay { context, server };
    let subject = Subject::Tool(tool.to_owned());
    let PluginAnswer { handle, result } =
        ops::plugins::call_plugin(&context.ops, agent, server, subject, arguments, &relay).await?;
    let mut result = match result {
        Ok(result) => result,
        Err(PluginError { error, rpc_error }) if rpc_error["data"].is_null() => return Err(error),
        Err(PluginError { error, mut rpc_error }) => {
            let mut value = json!({"error": error, "handle": handle});
            value["error"]["data"] = rpc_error["data"].take();
            return Ok(ToolReply { value, is_error: true, is_content: false });
        }
    };
    let mut blocks = content::take_blocks(&mut result);
    // Some clients drop the text when there is `structuredContent` too, so that comes as a text of its own.
    if let Some(structured) = result.get("structuredContent").filter(|structured| !is_said_in(&blocks, structured)) {
        blocks.push(content::text_block(structured.to_string()));
    }
    let mut value = json!({"handle": handle, "content": blocks, "_meta": content::own_meta(&result["_meta"])});
    if ops::plugins::take_restart(agent, server) {
        value["restarted"] =
            format!("The server `{server}` was restarted before this call, and may have forgotten earlier ones.")
                .into();
    }
    Ok(ToolReply { value, is_error: result["isError"] == true, is_content: true })
}

/// Whether the blocks say all that `structured` does. Servers often wrap what their text says in one member.
fn is_said_in(blocks: &[Value], structured: &Value) -> bool {
    let says = |block: &Value, value: &Value| {
        let Some(text) = block["text"].as_str() else { return block == value };
        value == text || block == value || serde_json::from_str::<Value>(text).is_ok_and(|parsed| parsed == *value)
    };
    let is_said = |value: &Value| {
        let is_said_item_by_item = value.as_array().is_some_and(|items| {
            !items.is_empty()
                && items.len() == blocks.len()
                && blocks.iter().zip(items).all(|(block, item)| says(block, item))
        });
        is_said_item_by_item || blocks.iter().any(|block| says(block, value))
    };
    let only_member =
        structured.as_object().filter(|members| members.len() == 1).and_then(|members| members.values().next());
    structured.is_null() || is_said(structured) || only_member.is_some_and(is_said)
}

/// Acts as the plugin's client, by passing its progress and its questions on to the agent's client.
struct ClientRelay<'a> {
    context: &'a ToolContext,
    /// The plugin's name.
    server: &'a str,
}

impl ServerRequestHandler for ClientRelay<'_> {
    fn tell(&self, event: CallEvent) {
        let CallEvent::Progress(progress) = event else { return };
        let total = progress.total.and_then(|total| total.as_f64());
        let position = progress.progress.as_f64().map(|done| ProgressPosition { done, total });
        self.context.report_progress(CallProgress { message: progress.message, position });
    }

    /// Declines, since only a question that the agent's client could not take gets here.
    async fn ask(&self, _: ServerQuestion) -> Reply {
        Reply::Decline
    }

    fn call_meta(&self) -> Map<String, Value> {
        Map::clone(&self.context.meta)
    }

    async fn relay(&self, request: &Value) -> Option<Result<Value, Value>> {
        let mut params = request["params"].clone();
        params.as_object_mut()?.remove("_meta");
        // The client shows the message under Echolot's name, so it has to say which plugin asks.
        if let Some(message) = params["message"].as_str() {
            params["message"] = format!("[{}] {message}", self.server).into();
        }
        let request = json!({"method": request["method"], "params": params});
        let (answer, answered) = oneshot::channel();
        self.context.notes.send(CallNote::Question(PluginQuestion { request, answer })).await.ok()?;
        answered.await.ok().map(Ok)
    }
}
