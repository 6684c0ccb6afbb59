//! A call of a plugin's tool, with its progress and its questions.

use echolot_mcp_client::ServerRequestHandler;
use echolot_ops as ops;
use echolot_ops::plugins::PluginAnswer;
use echolot_proto::Result;
use echolot_proto::inspect::call::{CallEvent, Reply as Answer, ServerQuestion};
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;

use crate::calls::{Note, Progress, ToolContext};
use crate::exit::Reply;
use crate::inquiries::Inquiry;

pub(crate) async fn call(
    context: &ToolContext,
    server: &str,
    tool: &str,
    arguments: &Map<String, Value>,
) -> Result<Reply> {
    let PluginAnswer { handle, result } =
        ops::plugins::call_plugin(&context.call, server, tool, arguments, &Client { context, server }).await?;
    let mut result = result?;
    let mut blocks = result.get_mut("content").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default();
    // Some clients drop the text when there is `structuredContent` too, so it only ever stands in for text.
    if let Some(structured) = result.get("structuredContent").filter(|_| blocks.iter().all(|it| it["type"] != "text")) {
        blocks.push(json!({"type": "text", "text": structured.to_string()}));
    }
    Ok(Reply {
        value: json!({"handle": handle, "content": blocks}),
        is_error: result["isError"] == true,
        is_content: true,
    })
}

/// The agent's client, as the plugin's.
struct Client<'a> {
    context: &'a ToolContext,
    server: &'a str,
}

impl ServerRequestHandler for Client<'_> {
    fn tell(&self, event: CallEvent) {
        if let CallEvent::Progress(told) = event {
            let position = told.progress.as_f64().map(|done| (done, told.total.and_then(|total| total.as_f64())));
            self.context.report(Progress { message: told.message, position });
        }
    }

    /// Only a question that the client could not take gets here.
    async fn ask(&self, _: ServerQuestion) -> Answer {
        Answer::Decline
    }

    async fn relay(&self, request: &Value) -> Option<Result<Value, Value>> {
        let mut params = request["params"].clone();
        params.as_object_mut()?.remove("_meta");
        // The client shows it under Echolot's name.
        if let Some(message) = params["message"].as_str() {
            params["message"] = format!("[{}] {message}", self.server).into();
        }
        let (request, (answer, answered)) =
            (json!({"method": request["method"], "params": params}), oneshot::channel());
        self.context.notes.send(Note::Inquiry(Inquiry { request, answer })).await.ok()?;
        answered.await.ok().map(Ok)
    }
}
