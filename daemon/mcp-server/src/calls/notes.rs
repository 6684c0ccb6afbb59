//! What a call tells or asks the agent's client before it ends.

use serde_json::Value;
use tokio::sync::oneshot;

/// A message from a running call to the client.
pub(crate) enum CallNote {
    Progress(CallProgress),
    Question(PluginQuestion),
}

/// The content of one progress notification.
pub(crate) struct CallProgress {
    pub message: Option<String>,
    /// How far the call is. Only a plugin ever says so.
    pub position: Option<ProgressPosition>,
}

impl From<String> for CallProgress {
    fn from(message: String) -> Self {
        Self { message: Some(message), position: None }
    }
}

/// How much of a call's work is done, in a unit of the sender's choice.
#[derive(Clone, Copy)]
pub(crate) struct ProgressPosition {
    pub done: f64,
    pub total: Option<f64>,
}

/// A plugin's request for elicitation or sampling, which the agent's client is to answer. Dropping it declines.
pub(crate) struct PluginQuestion {
    /// An object with a `method` and its `params`.
    pub request: Value,
    pub answer: oneshot::Sender<Value>,
}
