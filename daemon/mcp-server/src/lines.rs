//! MCP as one message a line. A line that is no message gets an error, and the connection lives on.

use std::sync::LazyLock;

use echolot_proto::serve::MAX_MCP_MESSAGE;
use echolot_proto::wire::typed;
use futures_util::{Stream, StreamExt};
use regex::bytes::Regex;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::{Outlet, Server};

pub enum Line {
    Whole(Vec<u8>),
    /// Only its first and last bytes were kept.
    TooLong(Vec<u8>),
}

impl Server {
    pub(crate) async fn serve_lines(&self, incoming: impl Stream<Item = Line>, outlet: &Outlet) {
        let (messages, inbox) = mpsc::channel(64);
        let reading = async {
            let (messages, mut incoming, mut subscriptions) = (messages, std::pin::pin!(incoming), Vec::new());
            while let Some(line) = incoming.next().await {
                outlet.wait_for_room().await;
                match outlet.read(line).await {
                    Ok(Some(message)) => {
                        subscriptions.extend(cancellation_if_endless(&message));
                        drop(messages.send(message).await);
                    }
                    Ok(None) => {}
                    Err(error) => drop(outlet.answer(error.to_string()).await),
                }
            }
            self.agent.disconnect();
            for cancellation in subscriptions {
                drop(messages.send(cancellation).await);
            }
        };
        let serving = async {
            if let Ok(running) = ServiceExt::serve(self.clone(), LineTransport { inbox, outlet: outlet.clone() }).await
            {
                let _ = running.waiting().await;
            }
        };
        tokio::join!(reading, serving);
    }
}

/// A subscription would hold up the connection's end. Cancelled, it gets no answer, and the shim can renew it.
fn cancellation_if_endless(message: &ClientJsonRpcMessage) -> Option<ClientJsonRpcMessage> {
    let ClientJsonRpcMessage::Request(sent) = message else { return None };
    let cancellation =
        || json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": sent.id}});
    serde_json::from_value((sent.request.method() == "subscriptions/listen").then(cancellation)?).ok()
}

impl Outlet {
    /// An `Err` is the answer to send.
    async fn read(&self, line: Line) -> Result<Option<ClientJsonRpcMessage>, Value> {
        let error = |id: Value, code: i32, message: String| {
            let message = self.server.exit().text(&message);
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
        };
        let line = match line {
            Line::Whole(line) if line.trim_ascii().is_empty() => return Ok(None),
            Line::Whole(line) => line,
            Line::TooLong(ends) => {
                let message = format!("The message is longer than the limit of {} MiB.", MAX_MCP_MESSAGE >> 20);
                return Err(error(id_at_either_end(&ends).unwrap_or_default(), -32600, message));
            }
        };
        self.log('→', &line).await;
        let message: Value = serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line))
            .map_err(|cause| error(Value::Null, -32700, format!("The line is not JSON: {cause}.")))?;
        // An answer to a plugin's question. Before the handshake, rmcp would take one for the connection's end.
        if message.get("method").is_none() && (message.get("result").is_some() || message.get("error").is_some()) {
            return Ok(typed(&message).ok().filter(|_| self.server.calls.inquiries.has_asked()));
        }
        let has_id = message.get("id").is_some();
        let is_notification = !has_id && message["method"].is_string() && message["jsonrpc"] == "2.0";
        let id = message.get("id").filter(|id| id.is_string() || id.is_number()).cloned().unwrap_or_default();
        match typed(&message) {
            Ok(message) if has_id == matches!(message, ClientJsonRpcMessage::Request(_)) => Ok(Some(message)),
            _ if is_notification => Ok(None),
            _ => Err(error(
                id,
                -32600,
                "A request is one object with \"jsonrpc\": \"2.0\", an id, a method and its params.".into(),
            )),
        }
    }

    async fn answer(&self, message: String) -> std::io::Result<()> {
        self.log('←', message.as_bytes()).await;
        self.write(message + "\n").await
    }
}

/// With its id, the error ends the client's wait. Clients write the id first or last.
fn id_at_either_end(ends: &[u8]) -> Option<Value> {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        let id = r#""id"\s*:\s*(-?\d+|"[^"\\]*")"#;
        Regex::new(&format!(r#"^\s*\{{[^{{}}]*?{id}|{id}[^{{}}]*\}}\s*$"#)).expect("a constant pattern")
    });
    let found = ID.captures(ends)?;
    serde_json::from_slice(found.get(1).or(found.get(2))?.as_bytes()).ok()
}

struct LineTransport {
    inbox: mpsc::Receiver<ClientJsonRpcMessage>,
    outlet: Outlet,
}

impl Transport<RoleServer> for LineTransport {
    type Error = std::io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        let outlet = self.outlet.clone();
        async move { outlet.answer(serde_json::to_string(&message)?).await }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.inbox.recv().await
    }

    async fn close(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
