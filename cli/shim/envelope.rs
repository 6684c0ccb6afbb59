//! As much of an MCP message as the shim needs: what it answers, and what becomes of it when the host changes.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::client::lost;

#[derive(Default, Deserialize)]
pub struct Envelope {
    pub id: Option<Value>,
    pub method: Option<String>,
    pub error: Option<IgnoredAny>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Nature {
    /// Shapes the session, so each new host gets it too.
    Setup,
    /// Stays open, and is made again at each new host.
    Subscription,
    /// Has no effect, so it can go to a second host.
    Repeatable,
    /// Is never sent twice.
    Once,
}

impl Envelope {
    pub fn of(message: &[u8]) -> Self {
        serde_json::from_slice(message.strip_prefix("\u{feff}".as_bytes()).unwrap_or(message)).unwrap_or_default()
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    pub fn answers(&self) -> Option<&Value> {
        self.id.as_ref().filter(|_| self.method.is_none())
    }

    pub fn nature(&self) -> Nature {
        match self.method.as_deref().unwrap_or_default() {
            "initialize" | "notifications/initialized" | "logging/setLevel" => Nature::Setup,
            "resources/subscribe" | "resources/unsubscribe" => Nature::Setup,
            "subscriptions/listen" => Nature::Subscription,
            "server/discover" | "ping" => Nature::Repeatable,
            method if method.ends_with("/list") => Nature::Repeatable,
            _ => Nature::Once,
        }
    }

    /// The answer to a request whose host went. A tool's failure is a result, which the model gets to read.
    pub fn outcome_unknown(&self) -> Value {
        if !self.is("tools/call") {
            return json!({"jsonrpc": "2.0", "id": self.id, "error": {"code": -32603, "message": lost().to_string()}});
        }
        let content = [json!({"type": "text", "text": json!({"error": lost()}).to_string()})];
        json!({"jsonrpc": "2.0", "id": self.id, "result": {"resultType": "complete", "content": content, "isError": true}})
    }
}

/// The client has had this for its subscription, and gets no second one from the next host.
pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
