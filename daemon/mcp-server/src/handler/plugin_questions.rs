//! Passes a plugin's questions on to the agent's client, in the way of the client's own era.
//!
//! A session client is sent the question as a request. A stateless client gets it as the `input_required` result of
//! its tool call, and repeats that call with the answer and the result's `requestState`.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use echolot_ops::Agent;
use echolot_proto::{Error, Result, lock};
use rmcp::model::{CallToolResponse, CustomRequest, ServerRequest};
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tracing::{Instrument, Span};

use super::{AgentRequest, is_stateless};
use crate::calls::{PluginQuestion, RunningCall};
use crate::exit::Exit;

/// The key of the one request in an `input_required` result, and of the client's answer to it.
const QUESTION_KEY: &str = "question";

/// The questions that plugins have put to the client of one connection.
pub(crate) struct PluginQuestions {
    agent: Arc<Agent>,
    connection_span: Span,
    /// The calls that a stateless client is to come back to, by their `requestState`.
    suspended_calls: Mutex<HashMap<String, SuspendedCall>>,
    has_asked_session_client: AtomicBool,
}

/// A call whose plugin waits until a stateless client comes back with its answer.
struct SuspendedCall {
    call: RunningCall,
    answer: oneshot::Sender<Value>,
}

impl PluginQuestions {
    pub fn new(agent: Arc<Agent>, connection_span: Span) -> Self {
        Self {
            agent,
            connection_span,
            suspended_calls: Mutex::default(),
            has_asked_session_client: AtomicBool::new(false),
        }
    }

    /// Puts a question of `call` to the client of `request`, or declines it if the client cannot answer such a one.
    ///
    /// For a stateless client, this returns the result with which `request` has to end.
    pub fn pass_on(
        &self,
        question: PluginQuestion,
        call: &RunningCall,
        request: &AgentRequest,
    ) -> Option<CallToolResponse> {
        if !can_answer(&json!(request.client_capabilities()), &question.request) {
            return None;
        }
        let exit = Exit::to_agent(&self.agent);
        let question_id = uuid::Uuid::new_v4().simple().to_string();
        let method = question.request["method"].as_str()?;
        let mut params = exit.question_params(question.request["params"].clone());

        if is_stateless(request) {
            let result = json!({
                "resultType": "input_required",
                "requestState": question_id,
                "inputRequests": {QUESTION_KEY: {"method": method, "params": params}},
            });
            let result = exit.typed(result).ok()?;
            self.suspend(question_id, SuspendedCall { call: call.clone(), answer: question.answer });
            return Some(CallToolResponse::InputRequired(result));
        }

        if params["mode"] == "url" && params["elicitationId"].is_null() {
            params["elicitationId"] = question_id.into();
        }
        let server_request = ServerRequest::CustomRequest(CustomRequest::new(method, Some(params)));
        self.has_asked_session_client.store(true, Ordering::SeqCst);
        let asking = ask_session_client(request.peer.clone(), server_request, question.answer);
        tokio::spawn(asking.instrument(self.connection_span.clone()));
        None
    }

    /// Keeps a call until the client comes back, and forgets those whose plugins no longer wait.
    fn suspend(&self, request_state: String, call: SuspendedCall) {
        let mut suspended_calls = lock(&self.suspended_calls);
        suspended_calls.retain(|_, suspended| !suspended.answer.is_closed());
        suspended_calls.insert(request_state, call);
    }

    /// Hands a stateless client's answer to the plugin that waits for it, and returns the call that goes on with it.
    pub fn resume(&self, request_state: &str, responses: &Value) -> Result<RunningCall> {
        let Some(SuspendedCall { call, answer }) = lock(&self.suspended_calls).remove(request_state) else {
            return Err(Error::usage("No call waits under this `requestState`.")
                .hint("It was used already, or its call has ended."));
        };
        if let Some(response) = responses.get(QUESTION_KEY) {
            let _ = answer.send(response.clone());
        }
        Ok(call)
    }

    /// Whether a session client was ever sent a question. Until then, no response can be due from it.
    pub fn has_asked_session_client(&self) -> bool {
        self.has_asked_session_client.load(Ordering::SeqCst)
    }

    /// Forgets the suspended calls, and so frees what they hold.
    pub fn clear(&self) {
        lock(&self.suspended_calls).clear();
    }
}

/// Sends a question to a session client, and hands the result on unless the plugin has stopped waiting.
async fn ask_session_client(peer: Peer<RoleServer>, question: ServerRequest, mut answer: oneshot::Sender<Value>) {
    let result = tokio::select! {
        result = peer.send_request(question) => result.ok(),
        () = answer.closed() => None,
    };
    if let Some(result) = result {
        let _ = answer.send(json!(result));
    }
}

/// Whether a client with these capabilities takes this request for sampling or elicitation.
fn can_answer(capabilities: &Value, request: &Value) -> bool {
    let params = &request["params"];
    if request["method"] == "sampling/createMessage" {
        let sampling = &capabilities["sampling"];
        let uses_tools = !params["tools"].is_null() || !params["toolChoice"].is_null();
        return if uses_tools { sampling["tools"].is_object() } else { sampling.is_object() };
    }
    let elicitation = &capabilities["elicitation"];
    match params["mode"].as_str().unwrap_or("form") {
        // A client that names no mode takes forms.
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
        let sampling = "sampling/createMessage";
        let elicitation = "elicitation/create";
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
