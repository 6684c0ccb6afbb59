//! MCP as one message a line. A line that is no message gets an error, and the connection lives on.

use std::io;
use std::sync::LazyLock;

use echolot_proto::encoding::bytes_without_bom;
use echolot_proto::serve::MAX_MCP_MESSAGE;
use echolot_proto::wire::typed;
use futures_util::{Stream, StreamExt};
use regex::bytes::Regex;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::IncomingLine;
use super::outlet::{ShimOutlet, TrafficDirection};
use crate::handler::AgentHandler;

/// How many messages may have been read before rmcp takes them.
const MAX_QUEUED_MESSAGES: usize = 64;

/// Serves the messages in `incoming` until they end, and rmcp has wound up.
pub(crate) async fn serve_lines(
    handler: &AgentHandler,
    incoming: impl Stream<Item = IncomingLine>,
    outlet: &ShimOutlet,
) {
    let (to_rmcp, inbox) = mpsc::channel(MAX_QUEUED_MESSAGES);
    let transport = LineTransport { inbox, outlet: outlet.clone() };
    let serving = async {
        if let Ok(service) = handler.clone().serve(transport).await {
            let _ = service.waiting().await;
        }
    };
    tokio::join!(forward_messages(handler, incoming, outlet, to_rmcp), serving);
}

/// Hands each line's message to rmcp, and answers the lines that hold none. At the end, it disconnects the agent.
async fn forward_messages(
    handler: &AgentHandler,
    incoming: impl Stream<Item = IncomingLine>,
    outlet: &ShimOutlet,
    to_rmcp: mpsc::Sender<ClientJsonRpcMessage>,
) {
    let mut incoming = std::pin::pin!(incoming);
    let mut subscription_cancellations = Vec::new();
    while let Some(line) = incoming.next().await {
        outlet.wait_for_room().await;
        match read_line(handler, outlet, line).await {
            Ok(Some(message)) => {
                if let Some(cancellation) = subscription_cancellation(&message) {
                    subscription_cancellations.push(cancellation);
                }
                let _ = to_rmcp.send(message).await;
            }
            Ok(None) => {}
            Err(BadLine { id, code, message }) => {
                let response = handler.exit().error_response(id, code, &message);
                let _ = write_message(outlet, response).await;
            }
        }
    }
    handler.agent.disconnect();
    // A subscription would hold up the connection's end. Cancelled, it gets no answer, and the shim can renew it.
    for cancellation in subscription_cancellations {
        let _ = to_rmcp.send(cancellation).await;
    }
}

/// Why a line is no message, as the parts of the JSON-RPC error that answers it.
struct BadLine {
    /// The request's id, or null if none could be read.
    id: Value,
    code: ErrorCode,
    message: String,
}

/// Logs a line and parses its message. A line that is to be ignored yields `None`.
async fn read_line(
    handler: &AgentHandler,
    outlet: &ShimOutlet,
    line: IncomingLine,
) -> Result<Option<ClientJsonRpcMessage>, BadLine> {
    let line = match line {
        IncomingLine::Whole(line) if line.trim_ascii().is_empty() => return Ok(None),
        IncomingLine::Whole(line) => line,
        IncomingLine::TooLong(ends) => {
            return Err(BadLine {
                id: id_at_either_end(&ends).unwrap_or_default(),
                code: ErrorCode::INVALID_REQUEST,
                message: format!("The message is longer than the limit of {} MiB.", MAX_MCP_MESSAGE >> 20),
            });
        }
    };
    outlet.log(TrafficDirection::FromAgent, &line).await;
    let line = bytes_without_bom(&line);
    let json: Value = serde_json::from_slice(line).map_err(|cause| BadLine {
        id: Value::Null,
        code: ErrorCode::PARSE_ERROR,
        message: format!("The line is not JSON: {cause}."),
    })?;

    let is_response = json.get("method").is_none() && (json.get("result").is_some() || json.get("error").is_some());
    if !is_response {
        return parse_request_or_notification(&json);
    }
    // A response can only answer a plugin's question or a request for roots. Before the handshake, rmcp would end the
    // connection on one.
    if !handler.plugin_questions.has_asked_session_client() && !handler.roots.has_asked() {
        return Ok(None);
    }
    Ok(typed(&json).ok())
}

/// A notification that rmcp cannot read yields `None`, since JSON-RPC allows no answer to it.
fn parse_request_or_notification(json: &Value) -> Result<Option<ClientJsonRpcMessage>, BadLine> {
    let id = json.get("id");
    if let Ok(message) = typed::<ClientJsonRpcMessage>(json) {
        let is_request = matches!(message, ClientJsonRpcMessage::Request(_));
        if is_request == id.is_some() {
            return Ok(Some(message));
        }
    }
    let is_notification = id.is_none() && json["method"].is_string() && json["jsonrpc"] == "2.0";
    if is_notification {
        return Ok(None);
    }
    let valid_id = id.filter(|id| id.is_string() || id.is_number());
    Err(BadLine {
        id: valid_id.cloned().unwrap_or_default(),
        code: ErrorCode::INVALID_REQUEST,
        message: "A request is one object with \"jsonrpc\": \"2.0\", an id, a method and its params.".into(),
    })
}

/// Finds the id in the two ends of a line that is too long, since clients write it first or last. Only an error with
/// that id ends the client's wait.
fn id_at_either_end(ends: &[u8]) -> Option<Value> {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        let id = r#""id"\s*:\s*(-?\d+|"[^"\\]*")"#;
        Regex::new(&format!(r#"^\s*\{{[^{{}}]*?{id}|{id}[^{{}}]*\}}\s*$"#)).expect("a constant pattern")
    });
    let captures = ID.captures(ends)?;
    let id = captures.get(1).or(captures.get(2))?;
    serde_json::from_slice(id.as_bytes()).ok()
}

/// The notification that cancels `message`, if that is a subscription.
fn subscription_cancellation(message: &ClientJsonRpcMessage) -> Option<ClientJsonRpcMessage> {
    let ClientJsonRpcMessage::Request(sent) = message else { return None };
    if sent.request.method() != "subscriptions/listen" {
        return None;
    }
    let cancellation = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": sent.id}});
    serde_json::from_value(cancellation).ok()
}

async fn write_message(outlet: &ShimOutlet, message: String) -> io::Result<()> {
    outlet.log(TrafficDirection::ToAgent, message.as_bytes()).await;
    outlet.write(message + "\n").await
}

/// The connection as rmcp sees it, which holds only well-formed messages.
struct LineTransport {
    inbox: mpsc::Receiver<ClientJsonRpcMessage>,
    outlet: ShimOutlet,
}

impl Transport<RoleServer> for LineTransport {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let outlet = self.outlet.clone();
        async move { write_message(&outlet, serde_json::to_string(&message)?).await }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.inbox.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
