//! A plugin's questions, passed on to the agent's client in the way of the client's own era.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use echolot_proto::lock;
use echolot_proto::{Error, Result};
use rmcp::model::{CallToolResponse, CustomRequest, ServerRequest};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::Server;
use crate::calls::Running;

/// The one request in an `input_required` result goes by this.
const KEY: &str = "question";

/// Dropping it declines.
pub(crate) struct Inquiry {
    /// A `method` and its `params`.
    pub request: Value,
    pub answer: oneshot::Sender<Value>,
}

#[derive(Default)]
pub(crate) struct Inquiries {
    /// Those that a stateless client is to come back with, by their `requestState`.
    waiting: Mutex<HashMap<String, (Running, oneshot::Sender<Value>)>>,
    /// A session's client has been sent one.
    has_asked: AtomicBool,
}

impl Server {
    /// Returns the request's answer, if the client has to come back with its own.
    pub(crate) fn inquire(
        &self,
        inquiry: Inquiry,
        running: &Running,
        request: &RequestContext<RoleServer>,
    ) -> Option<Result<CallToolResponse, ErrorData>> {
        let Inquiry { request: asked, answer } = inquiry;
        if !can_answer(&json!(request.client_capabilities()), &asked) {
            return None;
        }
        // Only a stateless request names its revision.
        let is_stateless = request.meta.protocol_version().is_some();
        let (exit, state) = (self.exit(), uuid::Uuid::new_v4().simple().to_string());
        let (method, mut params) = (asked["method"].as_str()?, exit.question(asked["params"].clone()));
        if is_stateless {
            let result = json!({"resultType": "input_required", "requestState": state, "inputRequests": {KEY: {"method": method, "params": params}}});
            let result = exit.typed(result).ok()?;
            let mut waiting = lock(&self.calls.inquiries.waiting);
            waiting.retain(|_, (_, answer)| !answer.is_closed());
            waiting.insert(state, (running.clone(), answer));
            return Some(Ok(CallToolResponse::InputRequired(result)));
        }
        if params["mode"] == "url" && params["elicitationId"].is_null() {
            params["elicitationId"] = state.into();
        }
        let (peer, asked) =
            (request.peer.clone(), ServerRequest::CustomRequest(CustomRequest::new(method, Some(params))));
        self.calls.inquiries.has_asked.store(true, Ordering::SeqCst);
        tokio::spawn(async move {
            let mut answer = answer;
            let result = tokio::select! {
                result = peer.send_request(asked) => result.ok(),
                () = answer.closed() => None,
            };
            result.map(|result| answer.send(json!(result)))
        });
        None
    }
}

impl Inquiries {
    pub fn has_asked(&self) -> bool {
        self.has_asked.load(Ordering::SeqCst)
    }

    /// Hands the client's answer to the call that waits for it.
    pub fn resume(&self, state: &str, responses: &Value) -> Result<Running> {
        let (running, answer) = lock(&self.waiting).remove(state).ok_or_else(|| {
            Error::usage("No call waits under this `requestState`.").hint("It was used already, or its call has ended.")
        })?;
        if let Some(response) = responses.get(KEY) {
            let _ = answer.send(response.clone());
        }
        Ok(running)
    }

    /// A running call refers back to this list.
    pub fn clear(&self) {
        lock(&self.waiting).clear();
    }
}

fn can_answer(capabilities: &Value, request: &Value) -> bool {
    let (elicitation, sampling, params) = (&capabilities["elicitation"], &capabilities["sampling"], &request["params"]);
    if request["method"] == "sampling/createMessage" {
        let uses_tools = !(params["tools"].is_null() && params["toolChoice"].is_null());
        return if uses_tools { sampling["tools"].is_object() } else { sampling.is_object() };
    }
    match params["mode"].as_str().unwrap_or("form") {
        "form" => elicitation.is_object() && (elicitation["form"].is_object() || elicitation["url"].is_null()),
        "url" => elicitation["url"].is_object(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_is_asked_only_what_it_has_declared() {
        let (sampling, elicitation) = ("sampling/createMessage", "elicitation/create");
        for (capabilities, method, params, expected) in [
            (json!({}), sampling, json!({}), false),
            (json!({"sampling": {}}), sampling, json!({}), true),
            (json!({"sampling": {}}), sampling, json!({"tools": []}), false),
            (json!({"sampling": {}}), sampling, json!({"toolChoice": {"mode": "none"}}), false),
            (json!({"sampling": {"tools": {}}}), sampling, json!({"tools": []}), true),
            (json!({"elicitation": {}}), elicitation, json!({}), true),
            (json!({"elicitation": {}}), elicitation, json!({"mode": "url"}), false),
            (json!({"elicitation": {}}), elicitation, json!({"mode": "voice"}), false),
            (json!({"elicitation": {"url": {}}}), elicitation, json!({"mode": "url"}), true),
            (json!({"elicitation": {"url": {}}}), elicitation, json!({"mode": "form"}), false),
        ] {
            let request = json!({"method": method, "params": params});
            assert_eq!(can_answer(&capabilities, &request), expected, "{capabilities} {request}");
        }
    }
}
