//! As much of an MCP message as the shim needs: what it answers, and what becomes of it when the host changes.

use echolot_proto::encoding::bytes_without_bom;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::client::connection_lost;

/// The method with which a host confirms a subscription. The client gets only the first host's confirmation.
pub const SUBSCRIPTION_ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

/// JSON-RPC's code for an internal error.
const INTERNAL_ERROR: i32 = -32603;

/// The outer fields of a JSON-RPC message.
#[derive(Default, Deserialize)]
pub struct McpEnvelope {
    pub id: Option<Value>,
    pub method: Option<String>,
    pub error: Option<IgnoredAny>,
}

/// Whether a message is sent again to the next host.
#[derive(Clone, Copy, PartialEq)]
pub enum ReplayRule {
    /// The message shapes the session, so each new host gets it too.
    Setup,
    /// The request stays open, and is made again at each new host.
    Subscription,
    /// The request has no effect, so a second host may answer it.
    Repeatable,
    /// The message is never sent twice.
    Once,
}

impl McpEnvelope {
    /// Reads a message's envelope. A message that cannot be read gets an empty one, and is left to the host to refuse.
    pub fn parse(message: &[u8]) -> Self {
        serde_json::from_slice(bytes_without_bom(message)).unwrap_or_default()
    }

    pub fn has_method(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    pub fn has_id(&self, id: &Value) -> bool {
        self.id.as_ref() == Some(id)
    }

    /// The id of the request that this message answers, if it is an answer.
    pub fn answered_id(&self) -> Option<&Value> {
        if self.method.is_some() { None } else { self.id.as_ref() }
    }

    pub fn replay_rule(&self) -> ReplayRule {
        match self.method.as_deref().unwrap_or_default() {
            "initialize" | "notifications/initialized" | "logging/setLevel" => ReplayRule::Setup,
            "resources/subscribe" | "resources/unsubscribe" => ReplayRule::Setup,
            "subscriptions/listen" => ReplayRule::Subscription,
            "server/discover" | "ping" => ReplayRule::Repeatable,
            method if method.ends_with("/list") => ReplayRule::Repeatable,
            _ => ReplayRule::Once,
        }
    }

    /// The answer to this request if its host has gone. A tool's failure is a result, which the model gets to read.
    pub fn outcome_unknown_answer(&self) -> Value {
        if !self.has_method("tools/call") {
            let error = json!({"code": INTERNAL_ERROR, "message": connection_lost().to_string()});
            return json!({"jsonrpc": "2.0", "id": self.id, "error": error});
        }
        let text = json!({"error": connection_lost()}).to_string();
        let result = json!({"resultType": "complete", "content": [{"type": "text", "text": text}], "isError": true});
        json!({"jsonrpc": "2.0", "id": self.id, "result": result})
    }
}
