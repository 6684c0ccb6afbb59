use echolot_proto::Error;
use serde::Deserialize;
use serde_json::{Value, json};

/// The client's requests that have no answer yet.
#[derive(Default)]
pub struct OpenCalls(Vec<Value>);

/// As much of a message as pairs it with another.
#[derive(Deserialize)]
struct Envelope {
    id: Option<Value>,
    method: Option<String>,
}

impl OpenCalls {
    pub fn note_sent(&mut self, line: &[u8]) {
        match serde_json::from_slice(line) {
            Ok(Envelope { id: Some(id), method: Some(_) }) => self.0.push(id),
            // A cancelled request gets no answer.
            Ok(Envelope { method: Some(method), .. }) if method == "notifications/cancelled" => {
                let message: Value = serde_json::from_slice(line).unwrap_or_default();
                self.0.retain(|id| *id != message["params"]["requestId"]);
            }
            _ => {}
        }
    }

    pub fn note_received(&mut self, line: &[u8]) {
        if let Ok(Envelope { id: Some(answered), method: None }) = serde_json::from_slice(line) {
            self.0.retain(|id| *id != answered);
        }
    }

    pub fn failures(&self, error: &Error) -> impl Iterator<Item = Value> {
        self.0
            .iter()
            .map(move |id| json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32603, "message": error.to_string()}}))
    }
}
