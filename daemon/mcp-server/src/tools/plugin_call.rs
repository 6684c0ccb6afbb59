//! A call of a plugin's tool, with its progress and its questions.

use echolot_mcp_client::ServerRequestHandler;
use echolot_ops as ops;
use echolot_ops::plugins::PluginAnswer;
use echolot_proto::Result;
use echolot_proto::inspect::call::{CallEvent, Reply, ServerQuestion};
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
    let relay = ClientRelay { context, server };
    let PluginAnswer { handle, result } =
        ops::plugins::call_plugin(&context.ops, server, tool, arguments, &relay).await?;
    let mut result = result?;
    let mut blocks = content::take_blocks(&mut result);
    // Some clients drop the text when there is `structuredContent` too, so it only ever stands in for text.
    let has_text = blocks.iter().any(|block| block["type"] == "text");
    if !has_text && let Some(structured) = result.get("structuredContent") {
        blocks.push(content::text_block(structured.to_string()));
    }
    Ok(ToolReply {
        value: json!({"handle": handle, "content": blocks}),
        is_error: result["isError"] == true,
        is_content: true,
    })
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
